"""The kernels that read large files give what the parser and plain Python give."""

import pickle
import random
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.runtime.progress import listening
from sparqlmine.sources.name_order import sorted_terms
from sparqlmine.sources.name_table import NameTable
from sparqlmine.sources.plain_iris import classify
from sparqlmine.terms.arena import Terms, Texts
from sparqlmine.terms.names import RDFS, SKOS, is_iri
from tests.support.graphs import EX


def joined(*pieces, most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def in_a_table(strings):
    table = NameTable()
    return table, table.numbers(Texts.of(strings).spans())


def test_many_names_are_numbered_sorted_and_found():
    draw = random.Random(1)
    pieces = ["a", "b", "é", "東", "😀", "/", "12345678", "http://example.org/"]
    names = ["".join(draw.choices(pieces, k=draw.randrange(9))) for _ in range(200_000)]
    table, numbers = in_a_table(names[:10])
    numbers = np.append(numbers, table.numbers(Texts.of(names[10:]).spans()))
    first_seen = list(dict.fromkeys(names))
    assert [first_seen[number] for number in numbers.tolist()] == names
    terms, order = sorted_terms(table.spans(slice(len(table))))
    assert list(terms) == sorted(first_seen) == [first_seen[row] for row in order.tolist()]
    place, asked = dict(zip(terms, range(len(terms)), strict=True)), names[:2000]
    asked += [name + "b" for name in asked]
    for some in (asked, asked[::40]):
        assert terms.ids(some).tolist() == [place.get(name, -1) for name in some]


@given(st.sets(joined("a", "b", "é", "\U0010fffe")), st.sets(joined("a", "c", "東")))
def test_terms_behave_as_a_sorted_list(old, added):
    terms, new_id = Terms.of(sorted(old)).with_more(sorted(added - old))
    terms, listed = pickle.loads(pickle.dumps(terms)), sorted(old | added)
    assert list(terms) == listed
    assert list(terms.take(new_id)) == sorted(old)
    assert [terms[n] for n in terms.starting_with("a")] == [t for t in listed if t[:1] == "a"]


STARTS = ["http://a.b", "http://a:80", "urn:", "a+b://", "http:", "1a://", "http://[", "http://u@"]
ENDS = [*'a/?#:%4 "<\\^{|\0\x7f\x9f\xa0é\u07ff\u0800\ud7ff\ue000\ufffe😀', "%4F"]


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.sampled_from(STARTS), joined(*ENDS, most=4)).map("".join), min_size=40)
)
def test_only_valid_iris_are_plain(names):
    table, numbers = in_a_table([EX + "Café_(東京)#a%20b", "urn:x:a", *names])
    plain, excluded, *kinds = classify(table.spans(numbers), Texts.of(["urn:x:"]))
    assert (plain, excluded) == (1, -1)
    assert all(is_iri(name) for name, kind in zip(names, kinds, strict=True) if kind)


def contents(path, block, **options):
    """All that was read, or the error. Only a file of several blocks meets the kernels."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparqlmine.sources.files.table.BLOCK_BYTES", 200)
        for module in ("files.rdf", "files.data_file"):
            patch.setattr(f"sparqlmine.sources.{module}.BLOCK_BYTES", block)
        if block > 1000:
            patch.setattr("sparqlmine.sources.files.triple_table._offer", lambda *block: 0)
        try:
            triples = sparqlmine.open_graph(path, base=EX, **options).read()
        except SparqlmineError as error:
            return str(error)
    pairs = {predicate: triples.named(keys) for predicate, keys in triples.by_predicate.items()}
    labelled = [*triples.terms, *triples.label_choice.others]
    return list(triples.terms), pairs, triples.census(), triples.labels(labelled)


NODES = [f"<{EX}{name}>" for name in ("a", "b.", "é", r"\u00E9", "c d", "no/a")] + ["<x:y>", "_:b"]
TEXTS = joined(*"aé \t<>", r"\"", r"\n", r"\\", r"\u00e9", r"\u6771", r"\U0001F600", "\xa0", most=3)
TAGS = ["", "@en", "@EN-gb", "@de", "@zh-classical", "^^<http://www.w3.org/2001/XMLSchema#string>"]
LINES = st.tuples(
    st.sampled_from(NODES),
    st.sampled_from([f"<{EX}p>", f"<{EX}no/p>", f"<{RDFS}label>", f"<{SKOS}prefLabel>"]),
    st.sampled_from(NODES) | st.builds('"{}"{}'.format, TEXTS, st.sampled_from(TAGS)),
    st.sampled_from([".", ".\r", ". # why"]),
).map(" ".join)
BAD_ENDS = [
    r'"\x" .',
    r'"\u12" .',
    r'"\uD800" .',
    '"a .',
    '"a"@ .',
    '"a"^^<b> .',
    '"a" "b" .',
    "<b> .",
]
FILLER = "".join(f"<{EX}s{n}>\t<{EX}q>\t<{EX}o{n % 3}> .\n" for n in range(9))


@settings(max_examples=60)
@given(st.lists(LINES, min_size=8, max_size=30), st.booleans())
def test_n_triples_are_read_as_the_parser_reads_them(tmp_path_factory, lines, excludes):
    path = tmp_path_factory.mktemp("lines") / "a.nt"
    path.write_bytes((FILLER + "\n".join(lines * 2)).encode())
    options = {"exclude": [EX + "no/", EX + "a"]} if excludes else {}
    fast, parsed = contents(path, 200, **options), contents(path, 1 << 20, **options)
    assert isinstance(fast, tuple)
    assert (fast[:2], fast[3]) == (parsed[:2], parsed[3])
    assert excludes or fast[2] == parsed[2]


@pytest.mark.parametrize("end", [*map(str.encode, BAD_ENDS), b'"\xff" .'])
def test_a_bad_literal_is_refused_as_the_parser_refuses_it(tmp_path, end):
    (path := tmp_path / "a.nt").write_bytes(FILLER.encode() + b"<a:s> <a:p> " + end + b"\n")
    assert "line 10" in contents(path, 200) == contents(path, 1 << 20)


CELLS = joined("<", ">", "http://a/", "b", "ex:", "_:", "é", "\xa0", " ", ".", "#", "1", most=4)


@settings(max_examples=60)
@given(st.lists(CELLS | CELLS.map("<http://a/{}>".format), min_size=2, max_size=2), st.booleans())
def test_tables_are_read_as_without_the_kernel(tmp_path_factory, cells, windows):
    path = tmp_path_factory.mktemp("rows") / "a.tsv"
    rows = FILLER.replace(" .", "")
    text = f"{rows}{cells[0]}\t{EX}p\t{cells[1]}\n{rows}"
    path.write_bytes(text.replace("\n", "\r\n" if windows else "\n").encode())
    assert contents(path, 200) == contents(path, 1 << 20)


def test_the_best_label_wins_in_any_order_and_namesakes_share_a_language(tmp_path):
    offers = [("a", "Zed", "en"), ("a", "Ann", "en"), ("a", "Aa", "de"), ("a", " ", "en")]
    offers += [("b", "Ann", "de"), ("b", "A", "fr"), ("c", "Ann", "en"), ("p", r"x\ny", "en-GB")]
    lines = [f'<{EX}{name}> <{RDFS}label> "{text}"@{tag} .\n' for name, text, tag in offers]
    for step in (1, -1):
        (path := tmp_path / "a.nt").write_text(
            f"<{EX}a> <{EX}p> <{EX}b> .\n" + "".join(lines[::step])
        )
        triples, iris = sparqlmine.open_graph(path).read(), [EX + name for name in "abcpq"]
        assert list(triples.labels(iris).values()) == ["Ann", "Ann", "Ann", "x\ny"]
        assert triples.namesakes(iris) == {EX + "a", EX + "c"}
        assert triples.label_choice.languages == Counter({"en": 3, "de": 2, "fr": 1, "en-gb": 1})
        more = triples.with_literals({RDFS + "label": {'"Ann"@en': [EX + "c"]}})
        assert more.labels(iris) == triples.labels(iris)


def test_reading_reports_the_bytes_of_its_files(tmp_path):
    (tmp_path / "a.nt").write_text(FILLER)
    (tmp_path / "b.tsv").write_text(FILLER.replace(" .", ""))
    totals, steps = [], []
    with listening(lambda description, total: totals.append(total) or nullcontext(steps.append)):
        sparqlmine.open_graph(tmp_path).read()
    assert totals == [sum(steps)] == [2 * len(FILLER) - 18]
