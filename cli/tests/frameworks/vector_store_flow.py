"""The documented flows of langchain-elasticsearch and elasticsearch-haystack, with embeddings that count letters."""

import asyncio
import string
import sys

from haystack import Document
from haystack_integrations.components.retrievers.elasticsearch import (
    ElasticsearchBM25Retriever,
    ElasticsearchEmbeddingRetriever,
)
from haystack_integrations.document_stores.elasticsearch import ElasticsearchDocumentStore
from langchain_core.embeddings import Embeddings
from langchain_elasticsearch import (
    AsyncElasticsearchStore,
    BM25Strategy,
    DenseVectorScriptScoreStrategy,
    DenseVectorStrategy,
    ElasticsearchStore,
)

TEXTS = ["a white whale at sea", "pancakes for breakfast", "the whale and the captain", "jazz in july"]
KINDS = ["book", "note", "book", "note"]


def embedding(text: str) -> list[float]:
    return [text.count(letter) / 7 for letter in string.ascii_lowercase]


class Letters(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [embedding(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return embedding(text)


def langchain(url: str) -> None:
    strategies = {
        "dense": DenseVectorStrategy(),
        "hybrid": DenseVectorStrategy(hybrid=True),
        "summed": DenseVectorStrategy(hybrid=True, rrf=False),
        "windowed": DenseVectorStrategy(hybrid=True, rrf={"rank_constant": 1, "rank_window_size": 20}),
        "script": DenseVectorScriptScoreStrategy(),
        "words": BM25Strategy(),
    }
    for name, strategy in strategies.items():
        store = ElasticsearchStore(f"langchain-{name}", es_url=url, embedding=Letters(), strategy=strategy)
        ids = store.add_texts(TEXTS, [{"kind": kind} for kind in KINDS])
        assert store.similarity_search("white whale", k=1)[0].page_content == TEXTS[0], name
        notes = store.similarity_search("jazz whale", k=1, filter=[{"term": {"metadata.kind.keyword": "note"}}])
        assert [note.page_content for note in notes] == [TEXTS[3]], name
        store.delete(ids[:1])
        assert store.as_retriever(search_kwargs={"k": 1}).invoke("white whale")[0].page_content == TEXTS[2], name
    dense = ElasticsearchStore("langchain-dense", es_url=url, embedding=Letters())
    assert abs(dense.similarity_search_with_score(TEXTS[1], k=1)[0][1] - 1) < 1e-6
    assert len(dense.max_marginal_relevance_search("whale", k=2, fetch_k=3)) == 2


async def langchain_async(url: str) -> None:
    store = AsyncElasticsearchStore("langchain-dense", es_url=url, embedding=Letters())
    assert (await store.asimilarity_search("jazz", k=1))[0].page_content == TEXTS[3]
    await store.aclose()


def haystack(url: str) -> None:
    store = ElasticsearchDocumentStore(hosts=url, index="haystack-vectors")
    documents = [
        Document(content=text, embedding=embedding(text), meta={"kind": kind})
        for text, kind in zip(TEXTS, KINDS, strict=True)
    ]
    assert store.write_documents(documents) == store.count_documents() == len(TEXTS)
    notes = {"field": "meta.kind", "operator": "==", "value": "note"}
    assert len(store.filter_documents(notes)) == 2
    by_vector = ElasticsearchEmbeddingRetriever(document_store=store, top_k=1)
    assert by_vector.run(embedding("white whale"))["documents"][0].content == TEXTS[0]
    assert by_vector.run(embedding("jazz whale"), filters=notes)["documents"][0].content == TEXTS[3]
    assert ElasticsearchBM25Retriever(document_store=store).run("pancaces")["documents"][0].content == TEXTS[1]
    store.delete_documents([documents[0].id])
    assert by_vector.run(embedding("white whale"))["documents"][0].content == TEXTS[2]


if __name__ == "__main__":
    langchain(sys.argv[1])
    asyncio.run(langchain_async(sys.argv[1]))
    haystack(sys.argv[1])
