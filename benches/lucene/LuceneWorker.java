// Lucene's worker: speaks the protocol of worker/src/protocol.rs, for loading, top-k searches and counts.

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.BytesRef;

public final class LuceneWorker {
  private static final JsonFactory JSON = new JsonFactory();
  /** Lines that a loading thread takes at once, so that the threads seldom wait for the file. */
  private static final int BATCH = 256;

  /** A JSON value of the protocol. */
  private record Node(Object value) {
    Node get(String key) {
      return (Node) ((Map<?, ?>) value).get(key);
    }

    List<Node> items() {
      return ((List<?>) value).stream().map(Node.class::cast).toList();
    }

    List<String> texts() {
      return items().stream().map(Node::text).toList();
    }

    String text() {
      return (String) value;
    }

    int integer() {
      return Integer.parseInt(text());
    }

    static Node parse(String line) throws IOException {
      JsonParser json = JSON.createParser(line);
      json.nextToken();
      return read(json);
    }

    private static Node read(JsonParser json) throws IOException {
      if (json.isExpectedStartObjectToken()) {
        Map<String, Node> members = new HashMap<>();
        for (String key; (key = json.nextFieldName()) != null; ) {
          json.nextToken();
          members.put(key, read(json));
        }
        return new Node(members);
      }
      if (json.isExpectedStartArrayToken()) {
        List<Node> items = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
          items.add(read(json));
        }
        return new Node(items);
      }
      return new Node(json.getText());
    }
  }

  private record Answer(int count, Double score) {}

  private final Node setup;
  private final Node schema;
  private final Directory directory;
  private final List<Callable<Answer>> prepared = new ArrayList<>();
  private IndexSearcher searcher;

  private LuceneWorker(Node setup) throws IOException {
    this.setup = setup;
    schema = setup.get("schema");
    directory = new MMapDirectory(Path.of(setup.get("location").text()));
  }

  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    LuceneWorker worker = new LuceneWorker(Node.parse(input.readLine()));
    for (String line; (line = input.readLine()) != null; ) {
      StringWriter text = new StringWriter();
      try (JsonGenerator reply = JSON.createGenerator(text)) {
        reply.writeStartObject();
        long started = System.nanoTime();
        try {
          worker.answer(Node.parse(line), reply);
          reply.writeNumberField("seconds", (System.nanoTime() - started) / 1e9);
        } catch (Exception error) {
          reply.writeStringField("error", error.toString());
        }
      }
      System.out.println(text);
    }
  }

  private void answer(Node request, JsonGenerator reply) throws Exception {
    switch (request.get("op").text()) {
      case "load" -> load(Path.of(request.get("file").text()));
      case "merge" -> merge();
      case "size" -> reply.writeNumberField("value", size());
      case "open" -> reply.writeNumberField("value", open());
      case "prepare" -> {
        prepared.clear();
        request.get("tasks").items().forEach(task -> prepared.add(prepare(task)));
      }
      case "time" -> time(request, reply);
      default -> throw new UnsupportedOperationException(request.get("op").text());
    }
  }

  private IndexWriter writer(MergePolicy policy) throws IOException {
    IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
    config.setRAMBufferSizeMB(setup.get("load_memory").integer() >> 20);
    return new IndexWriter(directory, config.setUseCompoundFile(false).setMergePolicy(policy));
  }

  private void load(Path file) throws Exception {
    int threads = setup.get("load_threads").integer();
    try (IndexWriter writer = writer(NoMergePolicy.INSTANCE);
        BufferedReader lines = Files.newBufferedReader(file);
        var pool = Executors.newFixedThreadPool(threads)) {
      Callable<Void> loader =
          () -> {
            Documents documents = new Documents(schema);
            for (List<String> batch; !(batch = nextBatch(lines)).isEmpty(); ) {
              for (String line : batch) {
                writer.addDocument(documents.parse(line));
              }
            }
            writer.flushNextBuffer(); // A commit would flush the threads' buffers one after another.
            return null;
          };
      for (var result : pool.invokeAll(Collections.nCopies(threads, loader))) {
        result.get();
      }
    }
  }

  private static synchronized List<String> nextBatch(BufferedReader lines) throws IOException {
    List<String> batch = new ArrayList<>(BATCH);
    for (String line; batch.size() < BATCH && (line = lines.readLine()) != null; ) {
      batch.add(line);
    }
    return batch;
  }

  /** Turns lines into documents, reusing one set of field objects. */
  private static final class Documents {
    private final Map<String, List<Field>> fields = new HashMap<>();
    private final StoredField source = new StoredField("_source", new BytesRef());
    private final List<Field> document = new ArrayList<>();

    Documents(Node schema) {
      add(schema.get("id").text(), new StringField("_id", "", Field.Store.NO));
      for (String name : schema.get("texts").texts()) {
        add(name, new TextField(name, "", Field.Store.NO));
      }
      for (String name : schema.get("keywords").texts()) {
        add(name, new StringField(name, "", Field.Store.NO));
        add(name, new SortedDocValuesField(name, new BytesRef()));
      }
      for (String name : schema.get("integers").texts()) {
        add(name, new NumericDocValuesField(name, 0));
      }
    }

    private void add(String key, Field field) {
      fields.computeIfAbsent(key, unused -> new ArrayList<>()).add(field);
    }

    List<Field> parse(String line) throws IOException {
      byte[] bytes = line.getBytes(StandardCharsets.UTF_8);
      source.setBytesValue(bytes);
      document.clear();
      document.add(source);
      try (JsonParser json = JSON.createParser(bytes)) {
        json.nextToken();
        for (String key; (key = json.nextFieldName()) != null; json.skipChildren()) {
          if (json.nextToken() == JsonToken.VALUE_NULL) {
            continue;
          }
          for (Field field : fields.getOrDefault(key, List.of())) {
            switch (field) {
              case NumericDocValuesField number -> number.setLongValue(json.getLongValue());
              case SortedDocValuesField column -> column.setBytesValue(new BytesRef(json.getText()));
              default -> field.setStringValue(json.getText());
            }
            document.add(field);
          }
        }
      }
      return document;
    }
  }

  private void merge() throws IOException {
    TieredMergePolicy policy = new TieredMergePolicy();
    policy.setNoCFSRatio(0);
    try (IndexWriter writer = writer(policy)) {
      writer.forceMerge(1);
    }
  }

  private long size() throws IOException {
    long bytes = 0;
    for (String file : directory.listAll()) {
      bytes += directory.fileLength(file);
    }
    return bytes;
  }

  private int open() throws IOException {
    searcher = new IndexSearcher(DirectoryReader.open(directory));
    searcher.setQueryCache(null);
    return searcher.getIndexReader().numDocs();
  }

  private Callable<Answer> prepare(Node task) {
    Query query = query(task.get("query"));
    return switch (task.get("action").text()) {
      case "count" -> () -> new Answer(searcher.count(query), null);
      case "top" -> {
        int from = task.get("from").integer();
        int hits = from + task.get("size").integer();
        yield () -> top(query, from, hits);
      }
      default -> throw new UnsupportedOperationException(task.get("action").text());
    };
  }

  private Answer top(Query query, int from, int hits) throws IOException {
    // With the total counted no further than the page, pruning starts as soon as the page is full.
    ScoreDoc[] best = searcher.search(query, new TopScoreDocCollectorManager(hits, hits)).scoreDocs;
    double score = 0;
    for (int rank = from; rank < best.length; rank++) {
      score += best[rank].score;
    }
    return new Answer(Math.max(0, best.length - from), score);
  }

  private Query query(Node query) {
    String field = schema.get("texts").texts().getFirst();
    String operator = query.get("operator").text();
    List<String> terms = query.get("terms").texts();
    if (terms.size() == 1) {
      return new TermQuery(new Term(field, terms.getFirst()));
    }
    if (operator.equals("phrase")) {
      return new PhraseQuery(field, terms.toArray(String[]::new));
    }
    BooleanQuery.Builder clauses = new BooleanQuery.Builder();
    for (String term : terms) {
      clauses.add(new TermQuery(new Term(field, term)), operator.equals("and") ? Occur.MUST : Occur.SHOULD);
    }
    return clauses.build();
  }

  private void time(Node request, JsonGenerator reply) throws Exception {
    int repeats = request.get("repeats").integer();
    reply.writeArrayFieldStart("timings");
    try {
      for (var task : prepared.subList(request.get("from").integer(), request.get("to").integer())) {
        long best = Long.MAX_VALUE;
        Answer answer = null;
        for (int run = 0; run < repeats; run++) {
          long started = System.nanoTime();
          answer = task.call();
          best = Math.min(best, System.nanoTime() - started);
        }
        reply.writeStartObject();
        reply.writeNumberField("micros", best / 1e3);
        reply.writeNumberField("count", answer.count());
        reply.writeObjectField("score", answer.score());
        reply.writeEndObject();
      }
    } finally {
      reply.writeEndArray();
    }
  }
}
