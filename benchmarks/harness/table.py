"""A benchmark's result."""

from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[object]]
    target: str
    # None when the run was too short or too partial to judge.
    met: bool | None
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        def line(cells: list[object]) -> str:
            return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

        verdict = {True: "**met**", False: "**not met**", None: "not judged in this run"}
        return "\n".join(
            [
                f"### {self.title}\n",
                line([*self.header]),
                "|" + "---|" * len(self.header),
                *map(line, self.rows),
                f"\nTarget: {self.target}: {verdict[self.met]}." if self.target else "",
                *(f"- {note}" for note in self.notes),
            ]
        )
