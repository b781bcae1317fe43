"""An endpoint is audited like a file, and checks given constraints in place."""

import sparqlmine
from tests.auditing.generated import register, written
from tests.support.servers import as_n_triples


def test_a_server_gives_the_findings_and_counts_of_a_file(server, tmp_path):
    data = register(60)
    data["ex:person1"]["ex:status"] = []
    data["ex:person2"]["ex:badge"] = ['"B-00003"']
    data["ex:person4"]["ex:hired"] = ['"1939"^^xsd:gYear']
    data["ex:person5"]["ex:contract"] = ["[ a ex:Contract ; ex:from 1999 ; ex:until 1989 ]"]
    file = written(tmp_path / "staff.ttl", data)
    server.load(as_n_triples(file.read_text("utf-8")), name := "urn:data:audit")
    expected, found = sparqlmine.audit(file), sparqlmine.audit(server.url, graphs=[name])
    assert len(expected) >= 4
    assert [(one.kind, one.subject_label, one.predicate) for one in found] == [
        (one.kind, one.subject_label, one.predicate) for one in expected
    ]
    expected.save_shapes(shapes := tmp_path / "shapes.ttl")
    assert sparqlmine.verify(shapes, server.url, graphs=[name]).differences == []
    in_place = sparqlmine.audit(server.url, graphs=[name], constraints=shapes)
    assert {"http://example.org/person1", "http://example.org/person4"} <= {
        one.subject for one in in_place
    }
    assert not in_place.graph.in_memory
