"""A release of Streamlit may change anything that it does not document."""

import ast
from pathlib import Path

import fairshift_dashboard

NODES = [
    node
    for path in Path(fairshift_dashboard.__file__).parent.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
]


def test_the_dashboard_imports_only_the_inner_modules_that_the_manual_lists():
    imported = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for node in NODES
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert {name for name in imported if name.startswith("streamlit")} <= {
        "streamlit",
        "streamlit.delta_generator.DeltaGenerator",  # for annotations
        # No documented call tells a click on the socket from a heartbeat, or when it is stored.
        "streamlit.proto.BackMsg_pb2.BackMsg",
        "streamlit.proto.ForwardMsg_pb2.ForwardMsg",
    }


def test_the_dashboard_reads_no_private_attribute_but_its_own():
    private = [
        ast.unparse(node)
        for node in NODES
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[-1] != "_"
    ]
    assert [each for each in private if each.rpartition(".")[0] not in ("self", "cls")] == []
