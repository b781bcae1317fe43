"""Small graphs whose predictions have quotations, ties and repairs."""

from itertools import product
from string import ascii_lowercase, ascii_uppercase

import sparqlmine
from sparqlmine.terms.names import PREFIXES

QUOTED = "It is a <b>novel</b> written by [[Ann Aa]]."


def source(folder, lines):
    declared = [f"@prefix {name}: <{PREFIXES[name]}> ." for name in ("ex", "owl", "rdfs")]
    (path := folder / "graph.ttl").write_text("\n".join([*declared, *lines]), "utf-8")
    return path


def described_books(folder):
    """Each book's text names its author and a critic. The graph lacks the author of book0."""
    names = [f"Ann {a}{b}" for a, b in product(ascii_uppercase, ascii_lowercase)][:200]
    lines = [f'ex:writer{n} rdfs:label "{name}" .' for n, name in enumerate(names)]
    for n in range(400):
        author, critic = n % 200, (7 * n + 3) % 200
        text = (
            f"This is volume {n} of a long series. It is a <b>novel</b> written by "
            f"{names[author]}. Later {names[critic]} reviewed it for a newspaper."
        )
        lines.append(f'ex:book{n} rdfs:label "Book {n}" ; rdfs:comment "{text}" .')
        lines.append(f"ex:book{n} ex:shelf ex:shelf{n % 9} .")
        lines += [f"ex:book{n} ex:author ex:writer{author} ."] if n else []
    return source(folder, lines)


def families(folder, **options):
    """Predictions where pair 0 lacks `child` and `parent`, and pair 1 lacks `parent`."""
    lines = [f"ex:adult{n} ex:raised ex:kid{n} ." for n in range(30)]
    lines += [f"ex:adult{n} ex:child ex:kid{n} ." for n in range(1, 30)]
    lines += [f"ex:kid{n} ex:parent ex:adult{n} ." for n in range(2, 30)]
    lines += [f"ex:kid{n} ex:knows ex:adult{n}, ex:teacher, ex:nurse ." for n in range(1, 30)]
    # The dogs keep `raised` from being a twin of `child`.
    lines += [f"ex:adult{n} ex:raised ex:dog{n} ." for n in range(30)]
    lines += [f"ex:kid{n} a ex:Kid ." for n in range(30)]
    heads = ["?x ex:child ?y", "?y ex:parent ?x", "?y ex:knows ?x"]
    rules = [f"?x ex:raised ?y & ?y a ex:Kid => {head}" for head in heads]
    return sparqlmine.predict(source(folder, lines), rules=rules, scorer="max", **options)
