"""Prints figures side by side."""

from collections.abc import Sequence


def print_row(label: str, cells: Sequence[str]) -> None:
    print((f"{label:<18}" + "".join(f"{cell:>16}" for cell in cells)).rstrip(), flush=True)


class Report:
    """A column for each engine, then each peer's figure over Lechwe's: above 1, Lechwe is ahead."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.peers = self.names[1:] if self.names[0] == "lechwe" else []

    def heading(self, title: str) -> None:
        print()
        print_row(title, self.names + [f"{peer}/lechwe" for peer in self.peers])

    def row(self, label: str, figures: Sequence[float | None], unit: float = 1) -> None:
        cells = ["" if figure is None else f"{figure / unit:.1f}" for figure in figures]
        ours = figures[0]
        ratios = [f"{theirs / ours:.2f}" if ours and theirs else "" for theirs in figures[1:] if self.peers]
        print_row(label, cells + ratios)
