"""Diagrams laid out and rendered by the Graphviz inside pygraphviz."""

from ltlkit.errors import LTLError
from ltlkit.output.diagram import Diagram
from ltlkit.output.dot import to_dot


def render(diagram: Diagram, format: str) -> bytes:
    """The bytes of an "svg", "png" or "pdf" file."""
    try:
        import pygraphviz
    except ImportError as error:
        raise LTLError(
            f"Drawing {format.upper()} needs pygraphviz, which did not load: {error}. Run `pip install 'pygraphviz>=2'`; "
            "on Debian or Ubuntu also `apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1`. "
            "DOT and Mermaid need neither."
        ) from error
    graph = pygraphviz.AGraph(string=to_dot(diagram))
    return graph.draw(format=format, prog="dot")
