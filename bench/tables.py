"""Prints tables as Markdown, which reads well in a terminal and pastes into the manual."""


def show(title, header, rows):
    rows = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in rows:
        print(f"| {' | '.join(map(str.ljust, row, widths))} |", flush=True)
