"""The Markdown page that the experiments fill."""

import textwrap

NOISE = 0.5
"""Points of error rate, or of F."""


class Page:
    def __init__(self, docs):
        self.docs, self.blocks = docs, []

    def add(self, text):
        self.blocks.append(textwrap.dedent(text).strip())
        print(self.blocks[-1], end="\n\n", flush=True)

    def table(self, header, rows):
        cells = ([f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)
        self.add("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)))

    def findings(self, claims):
        self.table(
            ["Published finding", "Here"], [(claim, "Holds" if ok else "**Doesn't hold**") for claim, ok in claims]
        )

    def figure(self, figure, name, caption):
        (self.docs / "papers").mkdir(parents=True, exist_ok=True)
        figure.savefig(self.docs / "papers" / f"{name}.png", dpi=80)
        self.add(f"![{caption}](papers/{name}.png)")

    def write(self):
        (self.docs / "papers.md").write_text("\n\n".join(self.blocks) + "\n", encoding="utf-8")
