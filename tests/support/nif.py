"""A film's text in NIF. Three people share a name, and the annotations say who is meant."""

from sparqlmine.features.evidence import Evidence
from tests.support.graphs import EX

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
NAMESAKES = [f'ex:p{n} rdfs:label "Ann Lee" ; ex:knows ex:film .' for n in range(3)]
TEXT = "Zoë 🎬 is a film  that stars Ann Lee [1] and also has her rival."


def annotated(context, shift=0):
    lines = [f'<{context}> a <{NIF}Context> ; <{NIF}isString> "{TEXT}" .']
    links = ("Ann Lee", "p1"), ("Lee", "p0"), ("her rival", "p2"), ("film", "unknown")
    for number, (words, target) in enumerate(links):
        start = TEXT.index(words) + shift
        lines.append(
            f"<urn:phrase:{number}> a <{NIF}Phrase> ; <{NIF}referenceContext> <{context}> ; "
            f'<{NIF}beginIndex> {start} ; <{NIF}endIndex> "{start + len(words)}" ; '
            f'<{NIF}anchorOf> "{words}" ; <http://www.w3.org/2005/11/its/rdf#taIdentRef> ex:{target} .'
        )
    return lines


def mentioned(graph):
    """The owner, the words and the target of each mention."""
    mentions = Evidence.of_graph(graph).mentions
    found = []
    for row, target in enumerate(mentions.fields["target"]):
        owner, _, words, _ = mentions.quotation(row)
        owner, target = (graph.edges.terms[end].removeprefix(EX) for end in (owner, target))
        found.append((owner, words, target))
    return found
