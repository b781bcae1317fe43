"""Tables as tools and spreadsheets save them give the same facts, or an error that says why."""

import bz2
import csv
import gzip
import io
import unicodedata
import zipfile

import duckdb
import pytest
from pyoxigraph import BlankNode, Literal, NamedNode

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.files.data_file import zstd
from sparqlmine.terms.names import XSD
from tests.support.graphs import EX

TOWNS = {"Besançon": "France", "Portland, Oregon": "USA", "Århus": "Denmark", "Nice": "France"}
ROWS = [(town, "in", country) for town, country in TOWNS.items()]
for n in range(24):
    town = list(TOWNS)[n % 4]
    ROWS += [(f"p{n}", "born", town), (f"p{n}", "citizen", TOWNS[town])]
WITHOUT_SPACES = [tuple(cell.replace(" ", "_") for cell in row) for row in ROWS]


def table(template, header="", rows=ROWS):
    return header + "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(rows))


def sheet(header, order=(0, 1, 2), more=(), **dialect):
    """As a spreadsheet quotes it."""
    text = io.StringIO()
    rows = ([*(row[place] for place in order), *more] for row in ROWS)
    csv.writer(text, **dialect).writerows([*filter(None, [header.split()]), *rows])
    return text.getvalue()


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def saved(folder, name, content):
    (path := folder / name).parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def facts(source, **options):
    graph = sparqlmine.open_graph(source, **options)
    triples = graph.read()
    return {
        tuple(graph.names.label(iri).replace("_", " ") for iri in (s, p, o))
        for p in triples.by_predicate
        for s, o in triples.pairs(p)
    }


TSV = table("{}\t{}\t{}")
HALVES = table("{}\t{}\t{}", rows=ROWS[:20]), table("{}\t{}\t{}", rows=ROWS[20:])
NAMED = "subject predicate object"
ENTITIES, RELATIONS = sorted({e for row in ROWS for e in row[::2]}), ["born", "citizen", "in"]
OPENKE = {
    "entity2id.txt": table("{}\t{n}", f"{len(ENTITIES)}\n", [[e] for e in ENTITIES]),
    "relation2id.txt": table("{}\t{n}", "3\n", [[r] for r in RELATIONS]),
    "train2id.txt": table(
        "{} {} {}",
        f"{len(ROWS)}\n",
        [(ENTITIES.index(s), ENTITIES.index(o), RELATIONS.index(p)) for s, p, o in ROWS],
    ),
    "1-1.txt": "0\n",
}
FORMS = {
    "excel.txt": sheet(NAMED, delimiter="\t"),
    "excel-without-header.tsv": sheet("", delimiter="\t"),
    "unicode.txt": sheet(NAMED, delimiter="\t").encode("utf-16"),
    "western.csv": sheet(NAMED, delimiter=";").encode("cp1252"),
    "old-mac.csv": sheet(NAMED, lineterminator="\r"),
    "separator-line.csv": "sep=;\r\n" + sheet(NAMED, delimiter=";"),
    "titles.csv": "Towns,May,draft\n,,\n" + sheet("Object Subject Relation", (2, 0, 1)),
    "title-without-header.tsv": "Towns and people\n\n" + TSV,
    "commas.tsv": sheet(NAMED),
    "bars.psv": table("{}|{}|{}"),
    "r.tsv": sheet(NAMED, delimiter="\t", quoting=csv.QUOTE_ALL),
    "r-row-names.txt": table('"{n}" "{}" "{}" "{}"', '"from" "type" "to"\n'),
    "spaces.txt": table("{} {} {}", rows=WITHOUT_SPACES),
    "aligned.txt": table("{:20} {:9} {}", rows=WITHOUT_SPACES),
    "provenance.csv": sheet("from relation to source", more=["census"]),
    "gephi.csv": sheet("Source Target Type", (0, 2, 1)),
    "gephi-labels.csv": sheet("Source Target Label Type Weight", (0, 2, 1), ["Directed", 1]),
    "neo4j.csv": sheet(":START_ID(Thing) :END_ID :TYPE", (0, 2, 1)),
    "neptune.csv": sheet("~from ~to ~label", (0, 2, 1)),
    "pykeen.tsv": table("{}\t{}\t{}", "head_label\trelation_label\ttail_label\n"),
    "kgtk.tsv": table("e{n}\t{}\t{}\t{}", "id\tnode1\tlabel\tnode2\n") + "x\tp1\tage\t7\n",
    "weighted.tsv": table("{}\t{}\t{}\t0.9"),
    "decomposed.tsv": HALVES[0] + unicodedata.normalize("NFD", HALVES[1]),
    "full-width.tsv": TSV.replace("citizen", "".join(chr(ord(c) + 0xFEE0) for c in "citizen"), 1),
    "own-words.csv": sheet("thing relation other"),
    "joined.tsv": "s\tp\to\n" + "s\tp\to\n".join(HALVES),
    "sorted.tsv": "subject\tpredicate\tobject\n".join(HALVES),
    "notes.tsv": sheet(NAMED + " note", more=["two\nlines"], delimiter="\t"),
    "offset.csv": table(',"{}",{},"{}",,'),
    "sparql.csv": table(
        f'{EX}{{}},{EX}{{}},"{EX}{{}}"',
        "s,p,o\n",
        [(s.replace(",", "%2C"), p, o) for s, p, o in WITHOUT_SPACES],
    )
    + f"{EX}p1,{EX}name,Ann Lee\n",
    "rdf.txt": table(f"<{EX}{{}}> <{EX}{{}}> <{EX}{{}}> .", rows=WITHOUT_SPACES),
    "a.tsv.bzip2": bz2.compress(TSV.encode()),
    "frames.tsv.zst": b"".join(zstd.compress(half.encode()) for half in HALVES),
    "parts.zip": zipped(
        **{
            "d/a.tsv": HALVES[0],
            "d/b.txt.gz": gzip.compress(HALVES[1].encode()),
            "README.txt": "Two parts",
            "__MACOSX/._a.tsv": "x",
        }
    ),
    "openke.zip": zipped(**OPENKE),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_facts(tmp_path, name):
    assert facts(saved(tmp_path, name, FORMS[name])) == set(ROWS)


def test_a_folder_is_read_without_its_notes_and_our_outputs(tmp_path):
    for name, text in {"a.tsv": HALVES[0], "more/b.tsv": HALVES[1], "README.txt": "Hi"}.items():
        saved(tmp_path, name, text)
    for _ in range(2):
        assert facts(tmp_path) == set(ROWS)
        sparqlmine.mine(tmp_path, min_head_size=1).save(tmp_path / "rules.tsv")
    with pytest.raises(SparqlmineError, match="also an input"):
        sparqlmine.mine(tmp_path).save(tmp_path / "a.tsv")


def test_tables_that_were_once_misread_give_the_rules_of_the_clean_one(shared):
    def rules(path):
        found = sparqlmine.mine(path, min_head_size=1)
        return {(found.readable(r).replace("ex:", ""), r.support, r.pca_confidence) for r in found}

    folder = shared / "inputs" / "tables"
    expected = rules(folder / "clean.tsv")
    assert expected
    assert [path.name for path in folder.iterdir() if rules(path) != expected] == []


def test_a_list_of_names_in_a_folder_is_passed_over_with_a_note(tmp_path):
    names = saved(tmp_path, "names.txt", "".join(f"{EX}{n},{n}\n" for n in range(50)))
    with pytest.raises(SparqlmineError, match="fewer than three columns"):
        facts(tmp_path)
    saved(tmp_path, "train.txt", TSV)
    assert facts(tmp_path) == set(ROWS)
    assert any(str(names) in note for note in sparqlmine.mine(tmp_path).summary.notes)
    with pytest.raises(SparqlmineError, match="fewer than three columns"):
        facts([names, tmp_path / "train.txt"])


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1250", "Kielce Toruń Świnoujście Elbląg Płock"),
        ("cp1250", "Kroměříž Třinec Havířov Břeclav"),
        ("cp1251", "Тверь Иркутск Воронеж"),
        ("cp1252", "Genève Zürich Coruña Besançon"),
        ("cp1253", "Καβάλα Χανιά Ιωάννινα"),
        ("cp1254", "Kırşehir Elazığ Uşak İnegöl"),  # noqa: RUF001
        ("cp932", "名古屋 さっぽろ 神戸市 つくば"),
        ("gb18030", "成都市 重庆市 哈尔滨 西安"),
        ("cp1255", "ירושלים חיפה אשדוד נתניה"),
        ("cp1256", "القاهرة بيروت دمشق"),
        ("cp949", "서울 부산 인천 대구"),
        ("cp874", "เชียงใหม่ ภูเก็ต ขอนแก่น"),
        ("big5", "臺北 高雄 臺中 新竹"),
        ("utf-16-be", "Toruń Sète"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_a_code_page_keeps_its_letters(tmp_path, encoding, towns):
    rows = [(f"p{n}", "born", town) for n, town in enumerate(towns.split() * 4)]
    text = table("{}\t{}\t{}", rows=rows)
    assert facts(saved(tmp_path, "a.tsv", text.encode(encoding))) == set(rows)


def test_a_few_foreign_names_among_many_plain_ones_keep_their_letters(tmp_path):
    rows = [(f"person{n}", "citizen", "France") for n in range(300)]
    rows += [("person1", "born", town) for town in ("Тверь", "Иркутск", "Воронеж")]
    text = table("{}\t{}\t{}", rows=rows)
    assert facts(saved(tmp_path, "a.tsv", text.encode("cp1251"))) == set(rows)


@pytest.mark.parametrize(
    "towns",
    ["Sète Béziers Alençon Nîmes", "Bodø Ávila Coruña Setúbal"],
)
def test_names_that_fit_two_code_pages_are_refused_until_one_is_named(tmp_path, towns):
    rows = [(f"p{n}", "born", town) for n, town in enumerate(towns.split() * 4)]
    path = saved(tmp_path, "a.tsv", table("{}\t{}\t{}", rows=rows).encode("cp1252"))
    with pytest.raises(SparqlmineError, match=f"cp1252 gives '{rows[0][2]}'.*--encoding"):
        facts(path)
    assert facts(path, encoding="windows-1252") == set(rows)
    asked = sparqlmine.predict(rows, candidates=path, encoding="cp1252", scorer="max")
    assert {one.status for one in asked} == {"stated"}


def test_the_summary_shows_a_word_in_a_code_page_that_was_guessed(tmp_path, monkeypatch):
    monkeypatch.setattr("sparqlmine.sources.files.table.BLOCK_BYTES", 200)
    text = "p0\tcitizen\tFrance\n" * 50 + TSV
    graph = sparqlmine.open_graph(saved(tmp_path, "a.tsv", text.encode("cp1252")))
    assert "cp1252 (a guess: if 'Besançon' is wrong, give --encoding)" in graph.contents.tables[0]


def test_a_damaged_line_can_be_skipped_once_the_encoding_is_named(tmp_path):
    path = saved(tmp_path, "a.tsv", TSV.encode() + "é\tb\tc".encode("cp1252"))
    assert facts(path, encoding="utf8", skip_bad_lines=tmp_path / "bad.txt") == set(ROWS)


@pytest.mark.parametrize("separator", "\t;|")
def test_commas_in_every_name_do_not_separate(tmp_path, separator):
    rows = [(f"Lee, Ann{n}", "knows", f"Lee, Ann{n + 1}") for n in range(20)]
    text = table(separator.join(["{}"] * 3), rows=rows)
    header = separator.join(NAMED.split()) + "\n"
    assert facts(saved(tmp_path, "a.txt", header + text)) == set(rows)
    if separator == "\t":
        assert facts(saved(tmp_path, "a.txt", text)) == set(rows)
    else:
        with pytest.raises(SparqlmineError, match="Put its names in quotes"):
            facts(saved(tmp_path, "a.txt", text))


@pytest.mark.parametrize("separator", "; ")
def test_a_comma_in_one_name_does_not_separate_names_in_brackets(tmp_path, separator):
    rows = [(f"p{n}", "wrote", f"Book_{n}") for n in range(30)] + [("p1", "wrote", "Run,Ann,Run")]
    text = table(separator.join(["<{}>"] * 3), rows=rows)
    assert facts(saved(tmp_path, "a.txt", text)) == {
        (s, p, o.replace("_", " ")) for s, p, o in rows
    }


def test_a_zero_byte_in_a_name_stays_there(tmp_path):
    rows = [(f"Zoë {n}", "born in", "Sète") for n in range(30)] + [("Zoë\0", "born in", "Sète")]
    assert facts(saved(tmp_path, "a.csv", table("{},{},{}", rows=rows))) == set(rows)


def test_openke_as_a_folder_or_by_its_file_of_triples(tmp_path):
    for name, text in OPENKE.items():
        saved(tmp_path, name, text)
    assert facts(tmp_path) == facts(tmp_path / "train2id.txt") == set(ROWS)


def test_parquet(tmp_path):
    source = saved(tmp_path, "a.csv", sheet("head tail relation weight", (0, 2, 1), [1]))
    duckdb.read_csv(str(source)).write_parquet(str(path := tmp_path / "a[1].parquet"))
    assert facts(path) == set(ROWS)
    with pytest.raises(SparqlmineError, match=r"cut\.parquet"):
        facts(saved(tmp_path, "cut.parquet", path.read_bytes()[:-30]))


def test_parquet_gives_its_own_values_whatever_the_folder_and_the_kind_of_string(tmp_path):
    path = tmp_path / "type=train" / "a.parquet"
    path.parent.mkdir()
    query = "SELECT encode('Zürich') AS source, 'in' AS type, encode('Schweiz') AS target"
    duckdb.sql(query).write_parquet(str(path))
    assert facts(path) == facts(tmp_path) == {("Zürich", "in", "Schweiz")}


def test_the_encoding_may_show_only_late(tmp_path, monkeypatch):
    monkeypatch.setattr("sparqlmine.sources.files.table.BLOCK_BYTES", 200)
    text = "p0\tcitizen\tFrance\n" * 50 + TSV
    for encoding in ("cp1252", "utf-16"):
        assert facts(saved(tmp_path, "a.tsv", text.encode(encoding))) == set(ROWS)


UNCLEAR = {
    "unknown-header.csv": (sheet("who what where"), "who,what,where"),
    "unknown-order.csv": (sheet("who where what", (0, 2, 1)), "WHO, what, where"),
    "only-provenance.csv": (
        sheet("who relation target source", more=["census"]),
        "who,relation,target",
    ),
    "dates.csv": (sheet("source type target from to", more=[1990, 2000]), "source,type,target"),
    "wrong-header.csv": (sheet(NAMED, (0, 2, 1)), "1,3,2"),
    "relation-last.tsv": (table("{0}\t{2}\t{1}"), [1, 3, 2]),
    "relation-first.tsv": (table("{1}\t{0}\t{2}"), "relation,subject,object"),
    "wide.tsv": (table("row{n}\t{}\t{}\t{}"), "2,3,4"),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_unclear_columns_are_refused_until_they_are_named(tmp_path, name):
    text, columns = UNCLEAR[name]
    with pytest.raises(SparqlmineError, match="--columns"):
        facts(path := saved(tmp_path, name, text))
    assert facts(path, columns=columns) == set(ROWS)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", sheet("Source Target Type", (0, 2), ["Directed"]), {}, "holds no relations"),
        ("a.tsv", table("{}~{}~{}", rows=WITHOUT_SPACES), {}, "fewer than three columns"),
        ("a.tsv", TSV + "p1,born,Nice\n", {}, "line 53: .*one column"),
        ("a.csv", sheet(NAMED) + "p1,born,Portland, Oregon\n", {}, "put it in quotes"),
        ("a.tsv", TSV.encode() + "é\tb\tc".encode("cp1252"), {}, "line 53: not UTF-8"),
        ("a.tsv", table("{}\t{}\t{}\t1") + "p1\tborn\tNice\t-1", {}, "rows as false"),
        ("a.csv", "head,relation,tail,label\na,r,b,1\nb,r,c,0\n", {}, "rows as false"),
        ("a.nt", TSV, {}, "input.format"),
        ("a.data", TSV, {}, "input.format"),
        ("a.ods", zipped(mimetype="spreadsheet"), {}, "Save its table as .xlsx or CSV"),
        ("a.xlsx", zipped(**{"[Content_Types].xml": "<a/>"}), {}, "not a workbook"),
        ("a.xlsx", b"", {}, "is empty"),
        ("a.zip", FORMS["parts.zip"][:-50], {}, "cut short"),
        ("a.tsv.zst", zstd.compress(TSV.encode())[:-9], {}, "cut short"),
        ("a.tsv", TSV, {"columns": "1,2"}, "three columns"),
        ("a.tsv", TSV, {"columns": "1,2,4"}, "numbers 1 to 3"),
        ("a.tsv", TSV, {"columns": "a,b,c"}, "no header has"),
        ("a.tsv", TSV, {"encoding": "zip"}, "Give an encoding"),
        ("a.tsv", TSV, {"encoding": "ascii"}, "line 1: not ASCII, which --encoding names"),
        ("a.tsv", TSV, {"encoding": "utf-16"}, "not UTF-16, which --encoding names"),
        ("a.tsv", TSV, {"input_format": "excel"}, "Give one of"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_the_cause_is_named_and_skipping_is_not_advised(tmp_path, name, content, options, message):
    with pytest.raises(SparqlmineError, match=message) as error:
        facts(saved(tmp_path, name, content), **options)
    assert "--skip-bad-lines" not in str(error.value)


def test_an_unknown_header_is_noticed_among_rows_that_are_all_different(tmp_path):
    rows = "".join(f"Q{n}\tP{n}\tQ{n + 50}\n" for n in range(20))
    assert len(facts(saved(tmp_path, "a.tsv", rows))) == 20
    with pytest.raises(SparqlmineError, match="looks like a header"):
        facts(saved(tmp_path, "a.tsv", "item\tprop\tvalue\n" + rows))


def test_the_format_can_be_named(tmp_path):
    assert facts(saved(tmp_path, "a.nt", TSV), input_format="tsv") == set(ROWS)
    assert facts(saved(tmp_path, "dump", FORMS["rdf.txt"]), input_format="N-Triples") == set(ROWS)


def test_the_summary_says_how_a_table_was_read(tmp_path):
    graph = sparqlmine.open_graph(saved(tmp_path, "a.csv", FORMS["gephi.csv"]))
    assert graph.contents.tables == [
        "a.csv: utf-8 with commas, columns Source,Type,Target; "
        "first triple (line 2): Besançon → in → France"
    ]


def typed(text, datatype):
    return Literal(text, datatype=NamedNode(XSD + datatype))


@pytest.mark.parametrize(
    ("row", "value"),
    [
        ('a\tp\t"7"^^xsd:integer', typed("7", "integer")),
        (f'a\tp\t"2020"^^<{XSD}gYear> .', typed("2020", "gYear")),
        ('a\tp\t"Wien, \\"W\\""@de-AT', Literal('Wien, "W"', language="de-at")),
        ('a\tp\t"plain"', Literal("plain")),
        ('a\tp\t"""Wien""@de"', Literal("Wien", language="de")),
        ('a\trdfs:label\t"Lee, Ann"', Literal("Lee, Ann")),
        ('a\tp\t"Weird"_Al', NamedNode("urn:sparqlmine:name:%22Weird%22_Al")),
        ("a\tp\t7", NamedNode("urn:sparqlmine:name:7")),
        (f"?s\t?p\t?o\n<{EX}a>\t<{EX}p>\t1.5", typed("1.5", "decimal")),
        ("node1\tlabel\tnode2\nQ1\tlabel\t'Wien'@de", Literal("Wien", language="de")),
        ('node1\tlabel\tnode2\nQ1\tnote\t"a, b"', Literal("a, b")),
    ],
)
def test_a_literal_keeps_its_datatype_and_language(tmp_path, row, value):
    graph = sparqlmine.open_graph(saved(tmp_path, "a.tsv", row + "\n"))
    assert [quad.object for quad in graph.sources.quads(graph.names)] == [value]


def test_blank_nodes_in_query_results_stay_blank(tmp_path):
    text = f"?s\t?p\t?o\n<{EX}a>\t<{EX}p>\t_:b0\n_:b0\t<{EX}q>\t<{EX}c>\n"
    graph = sparqlmine.open_graph(saved(tmp_path, "a.tsv", text))
    first, second = graph.sources.quads(graph.names)
    assert isinstance(first.object, BlankNode)
    assert first.object == second.subject
    assert graph.contents.set_aside == {"with blank nodes": 2}
