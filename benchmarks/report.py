"""Prints figures with their ratios, as a Markdown table."""


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Measure | Okami | Peers | Best peer ÷ Okami |\n|---|---|---|---|")


def line(measure: str, unit: str, okami: float, **peers: float) -> None:
    """For every measure, less is better."""

    def show(value: float) -> str:
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"

    others = ", ".join(f"{name.replace('_', ' ')} {show(value)}" for name, value in peers.items())
    ratio = f"{min(peers.values()) / okami:.2f}" if peers else ""
    print(f"| {measure} | {show(okami)} | {others} | {ratio} |", flush=True)
