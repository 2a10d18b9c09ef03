#!/usr/bin/env python3
"""Builds OUT_DIR/corpus.ndjson from Debian 12 packages.

Packages are downloaded and unpacked, never installed. A document is one paragraph or
dictionary sense; duplicates are dropped and the order is a fixed shuffle, so any prefix is a
fair sample. The same package versions (see OUT_DIR/manifest.json) give the same bytes.
"""

import argparse
import gzip
import hashlib
import html
import json
import random
import re
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

Passage = tuple[str, str, str]  # section, title, body
Reader = Callable[[Path, str], Iterator[Passage]]

TOKEN = re.compile(r"[^\W_]+")
ENGLISH = frozenset(
    [
        "the",
        "a",
        "an",
        "of",
        "to",
        "in",
        "is",
        "and",
        "for",
        "that",
        "be",
        "are",
        "with",
        "if",
        "or",
        "by",
        "it",
        "this",
    ]
)
HTML_BLOCK = re.compile(
    r'<(?:p|div class="block")(?:\s[^>]*)?>(.*?)(?=</?(?:p|div|pre|table|ul|ol|dl|h\d)\b)', re.DOTALL
)


def untag(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def is_prose(text: str) -> bool:
    words = text.lower().split()
    return not ENGLISH.isdisjoint(words) and sum(map(str.isalpha, words)) * 2 >= len(words)


def dictionary(path: Path, _name: str) -> Iterator[Passage]:
    text = gzip.decompress(path.read_bytes()).decode(errors="ignore")
    for entry in re.split(r"\n(?=\S)", text):
        head, _, rest = entry.partition("\n")
        title = head.split("\\")[0].strip()
        if not title[:1].isalpha():
            continue
        entry = entry if "\\" in head else rest  # GCIDE starts its text on the headword's line
        entry = re.sub(r"\\[^\\\n]*\\|\[(?:1913 W|WordNet|PJC|Webster|syn:|ant:)[^]]*]|[{}]", "", entry)
        for sense in re.split(r"\n\s*\n|(?:^|\n) +(?:[a-z]+ )?\d+: ", entry):
            yield title[0].lower(), title, sense


def web_page(path: Path, name: str) -> Iterator[Passage]:
    page = path.read_text(errors="ignore")
    title = re.search(r"<title>(.*?)</title>", page, re.DOTALL)
    heading = untag(title[1]) if title else path.stem
    return ((name, heading, p) for p in map(untag, HTML_BLOCK.findall(page)) if is_prose(p))


def plain_text(path: Path, name: str) -> Iterator[Passage]:
    title = path.stem
    for block in re.split(r"\n\s*\n", path.read_text(errors="ignore")):
        if heading := re.search(r"^=head\d (.+)|^(\w.*)\n[=~^*-]{4,}$", block, re.MULTILINE):
            title = heading[1] or heading[2]
        elif "/translations/" not in name and is_prose(block):
            yield name, title, block


def commentary(path: Path, name: str) -> Iterator[Passage]:
    """A SWORD module: zlib blocks of OSIS markup, one for each book or chapter, and their table."""
    data, table = path.read_bytes(), path.with_suffix(path.suffix[:-1] + "s").read_bytes()
    for part, (offset, size, _) in enumerate(struct.iter_unpack("<III", table)):
        text = zlib.decompressobj().decompress(data[offset : offset + size]).decode(errors="ignore")
        for p in map(untag, re.split(r"</?(?:p|div|lb|title|chapter)\b[^>]*>", text)):
            if is_prose(p):
                yield f"{name}/{part}", f"{path.parent.name} {path.stem} {part}", p


def group(packages: str, pattern: str, read: Reader) -> dict[str, tuple[str, Reader]]:
    return {package: (pattern, read) for package in packages.split()}


SOURCES = {
    **group("dict-gcide dict-wn dict-foldoc dict-jargon dict-devil", "*.dict.dz", dictionary),
    **group("linux-doc-6.1 python3.11-doc llvm-15-doc cmake-doc", "*.rst.txt", plain_text),
    **group("perl-doc", "*.pod", plain_text),
    **group("sword-comm-mhcc sword-comm-tdavid", "*.?zz", commentary),
    **group(
        "postgresql-doc-15 openjdk-17-doc erlang-doc racket-doc python-django-doc python-scipy-doc"
        " python-pandas-doc libboost1.81-doc qtbase5-doc-html libreoffice-help-en-us sqlite3-doc"
        " git-doc r-doc-html gap-doc maxima-doc",
        "*.html",
        web_page,
    ),
}


def passages(out: Path, package: str) -> tuple[str, list[Passage]]:
    """Returns the package's file name, which carries its version, and its passages."""
    debs, root = out / "debs", out / "packages" / package
    if not any(debs.glob(f"{package}_*.deb")):
        subprocess.run(["apt-get", "download", "-qq", package], cwd=debs, check=True)
    deb = max(debs.glob(f"{package}_*.deb"))
    if not root.exists():
        partly = root.with_name(f"{package}.part")
        subprocess.run(["dpkg-deb", "-x", deb, partly], check=True)
        partly.rename(root)
    pattern, read = SOURCES[package]
    found = []
    for path in sorted(p for p in root.rglob(pattern) if p.is_file() and not p.is_symlink()):
        for section, title, body in read(path, path.relative_to(root).as_posix()):
            if len(words := body.split()) >= 6:
                section = f"{package}/{'/'.join(section.split('/')[-2:])}"
                found.append((section, " ".join(title.split())[:100], " ".join(words)))
    return deb.name, found


def write_corpus(out: Path) -> None:
    for folder in ("debs", "packages"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    unique: dict[str, tuple[str, Passage]] = {}
    debs = []
    with ProcessPoolExecutor() as pool:
        for package, (deb, found) in zip(SOURCES, pool.map(partial(passages, out), SOURCES), strict=True):
            debs.append(deb)
            for passage in found:
                unique.setdefault(" ".join(TOKEN.findall(passage[2].lower())), (package, passage))
    docs = list(unique.values())
    random.Random(0).shuffle(docs)
    digest, partly = hashlib.sha256(), out / "corpus.part"
    with partly.open("wb") as file:
        for n, (source, (section, title, body)) in enumerate(docs):
            doc = {
                "id": f"d{n}",
                "title": title,
                "body": body,
                "source": source,
                "section": section,
                "length": len(body),
            }
            line = json.dumps(doc, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
            digest.update(line)
            file.write(line)
    manifest = {"docs": len(docs), "sha256": digest.hexdigest(), "packages": debs}
    (out / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    partly.rename(out / "corpus.ndjson")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", metavar="OUT_DIR", type=lambda p: Path(p).resolve())
    write_corpus(parser.parse_args().out)


if __name__ == "__main__":
    main()
