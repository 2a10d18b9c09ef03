"""The documented flows of elasticsearch-py's DSL: persistence, facets, updates by query and an alias migration."""

from collections.abc import Iterator
from datetime import datetime

import pytest
from elasticsearch import Elasticsearch, dsl


class Post(dsl.Document):
    title = dsl.Text(analyzer="snowball", fields={"raw": dsl.Keyword()})
    tags = dsl.Keyword(multi=True)
    published = dsl.Date()
    lines = dsl.Integer()

    class Index:
        name = "posts"
        settings = {"number_of_shards": 2}  # noqa: RUF012


class PostSearch(dsl.FacetedSearch):
    index = "posts"
    fields = ("title", "tags")
    facets = {  # noqa: RUF012
        "tags": dsl.TermsFacet(field="tags"),
        "months": dsl.DateHistogramFacet(field="published", calendar_interval="month"),
    }


@pytest.fixture
def client(url: str, auth: tuple[str, str]) -> Iterator[Elasticsearch]:
    with Elasticsearch(url, basic_auth=auth) as client:
        dsl.connections.add_connection("default", client)
        yield client
        client.indices.delete(index="posts*")


def save_posts() -> None:
    for n, title in enumerate(["Searching with Python", "Python searches", "A garden"], start=1):
        tags = ["code" if "Python" in title else "home"]
        Post(meta={"id": n}, title=title, tags=tags, published=datetime(2024, n, 1), lines=n * 10).save(refresh=True)


@pytest.mark.usefixtures("client")
def test_documents_are_saved_searched_and_updated() -> None:
    Post.init()
    Post.init()
    save_posts()
    search = Post.search().query("match", title="search").exclude("term", tags="home").sort("-lines")
    search.aggs.bucket("tags", "terms", field="tags").metric("longest", "max", field="lines")
    response = search.highlight("title").execute()
    assert [hit.meta.id for hit in response] == ["2", "1"]
    assert response.aggregations.tags.buckets[0].longest.value == 20
    assert len(list(Post.search().scan())) == len(list(Post.search().iterate())) == 3
    assert PostSearch("python", {"tags": "code"}).execute().facets.tags[0] == ("code", 2, True)

    Post.get(id=1).update(script="ctx._source.lines += params.more", more=5, refresh=True)
    update = dsl.UpdateByQuery(index="posts").filter("term", tags="code").script(source="ctx._source.lines++")
    assert update.execute().updated == 2
    assert [post.lines for post in Post.mget([1, 2, 3])] == [16, 21, 30]
    assert Post.search().filter("term", tags="home").delete().deleted == 1


def test_alias_moves_to_an_index_that_a_template_shapes(client: Elasticsearch) -> None:
    Post._index.as_composable_template("posts", "posts-*", priority=1).save()
    client.indices.create(index="posts-1", aliases={"posts": {}})
    save_posts()

    task = client.reindex(source={"index": "posts"}, dest={"index": "posts-2"}, refresh=True, wait_for_completion=False)
    assert client.tasks.get(task_id=task["task"], wait_for_completion=True)["response"]["created"] == 3
    moves = [{"remove": {"alias": "posts", "index": "posts-*"}}, {"add": {"alias": "posts", "index": "posts-2"}}]
    client.indices.update_aliases(actions=moves)
    assert [hit.meta.index for hit in Post.search().filter("term", **{"title.raw": "A garden"})] == ["posts-2"]
    client.indices.delete_index_template(name="posts")
