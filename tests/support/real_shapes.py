"""Small graphs in the shapes that users have, each with facts left out on purpose."""

import gzip
import random

from tests.support.sources import HEADER


def museum():
    """CIDOC-CRM: a painting reaches its maker through a blank node. The signature gives it away."""
    rng, lines, missing = random.Random(1), [], []
    for n in range(8):
        lines.append(f':p{n} a crm:E21_Person ; rdfs:label "Painter {n}" .')
        lines.append(
            f':mark{n} a crm:E37_Mark ; crm:P67_refers_to :p{n} ; rdfs:label "Monogram {n}" .'
        )
    for n in range(60):
        maker = n % 8
        made = "" if n % 20 == 7 else f"crm:P14_carried_out_by :p{maker} ;"
        missing += [] if made else [f"Painting {n} → carried_out_by → Painter {maker}"]
        lines.append(
            f':o{n} a crm:E22_Human-Made_Object ; skos:prefLabel "Painting {n}"@en ; '
            f"crm:P65_shows_visual_item :mark{maker} ; crm:P55_has_current_location :room{rng.randrange(6)} ; "
            f"crm:P108i_was_produced_by [ a crm:E12_Production ; {made} "
            f"crm:P7_took_place_at :town{rng.randrange(9)} ] ."
        )
    return "\n".join(lines), missing


def wikidata():
    """Items with statement nodes beside their direct claims, and labels on the property entities."""
    lines = [
        "@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .",
        "@prefix wds: <http://www.wikidata.org/entity/statement/> .",
        'wd:Q515 wdt:P279 wd:Q486972 ; rdfs:label "city"@en .',
    ]
    for code, english, german in (("P17", "country", "Staat"), ("P131", "located in", "liegt in")):
        lines.append(
            f'wd:{code} wikibase:directClaim wdt:{code} ; rdfs:label "{english}"@en, "{german}"@de .'
        )

    def claim(item, code, value):
        node = f"wds:{item}-{code}"
        lines.append(
            f"wd:{item} wdt:{code} wd:{value} ; p:{code} {node} . {node} ps:{code} wd:{value} ; wikibase:rank wikibase:NormalRank ."
        )

    missing = []
    for n in range(8):
        claim(f"Q2{n}", "P17", f"Q1{n % 4}")
        lines.append(
            f'wd:Q2{n} schema:name "Region {n}"@en . wd:Q1{n % 4} rdfs:label "Land {n % 4}"@mul .'
        )
    for n in range(48):
        item = f"Q3{n:02}"
        lines.append(
            f'wd:{item} rdfs:label "Town {n}"@en, "Stadt {n}"@de ; wdt:P18 <http://example.org/{n}.jpg> ; a wikibase:Item .'
        )
        claim(item, "P31", "Q515")
        claim(item, "P131", f"Q2{n % 8}")
        if n % 16 == 5:
            missing.append(f"Town {n} → country → Land {n % 4}")
        else:
            claim(item, "P17", f"Q1{n % 4}")
    return "\n".join(lines), missing


def write_turtle(path, turtle):
    path.write_text(HEADER + turtle, encoding="utf-8")
    return path


def write_clutter(path, facts, links):
    """What the real dumps hold beside these N-Triples files of DBpedia facts and links."""
    rng, dbo, dbr = random.Random(1), "http://dbpedia.org/ontology/", "http://dbpedia.org/resource/"
    rdf, owl = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2002/07/owl#"

    def read(source):
        with gzip.open(source, "rt", encoding="utf-8") as lines:
            return [line.split(" ")[:3] for line in lines]

    with path.open("w", encoding="utf-8") as out:
        inverted = [f"<{dbo}{name}>" for name in ("director", "starring", "musicComposer")]
        out.writelines(f"{p[:-1]}Of> <{owl}inverseOf> {p} .\n" for p in inverted)
        for s, p, o in read(facts):
            if rng.random() < 0.85:
                out.write(f"{s} {p.replace('/ontology/', '/property/')} {o} .\n")
            if p in inverted:
                out.write(f"{o} {p[:-1]}Of> {s} .\n")
        for n, entity in enumerate(sorted({end for s, _, o in read(links) for end in (s, o)})):
            out.write(f"{entity} <{rdf}type> <{owl}Thing> .\n")
            for kind in rng.sample(range(2000), 50):
                out.write(f"{entity} <{rdf}type> <http://dbpedia.org/class/yago/Kind{kind}> .\n")
            for category in rng.sample(range(300), 3):
                for predicate in ("http://purl.org/dc/terms/subject", f"{dbo}wikiPageWikiLink"):
                    out.write(f"{entity} <{predicate}> <{dbr}Category:C{category}> .\n")
            for language in ("en", "de", "fr"):
                out.write(
                    f'{entity} <http://www.w3.org/2000/01/rdf-schema#label> "{language} {n}"@{language} .\n'
                )
    return path
