"""Where a run's work comes from and goes, and what crosses each edge."""

import time

from fanlane.model.run import DIRECT_LABEL, Run
from fanlane.model.text import one_line
from fanlane.protocol import wire
from fanlane.views import words
from fanlane.views.titles import agent_names


def lineage(run: Run) -> wire.Lineage:
    snapshot, now = run.facts.snapshot, time.time()
    hosts = list(dict.fromkeys(host for lane in run.lanes for host in lane.spec.hosts))
    review = words.mix(run) or "Nothing reaches your files until you accept it."
    nodes = [
        wire.Node(id="task", kind="task", label="Task", detail=one_line(run.facts.task, 300), lane=None),
        wire.Node(id="snapshot", kind="snapshot", label="Snapshot", detail=words.snapshot(snapshot), lane=None),
    ]
    edges = [wire.Edge(source="task", target="snapshot", label="frozen project")]
    has_cache = bool(snapshot.dependencies) and not run.facts.settings.direct
    if has_cache:
        detail = words.listed(snapshot.dependencies)
        nodes.append(wire.Node(id="cache", kind="cache", label="Dependencies", detail=detail, lane=None))
    if hosts:
        nodes.append(wire.Node(id="broker", kind="broker", label="Broker", detail=words.listed(hosts), lane=None))
    present, agents = {lane.id for lane in run.lanes}, agent_names(run)
    for lane in run.lanes:
        name, label = f"lane-{lane.id}", f"{lane.id} {agents[lane.id]}"
        nodes.append(wire.Node(id=name, kind="lane", label=label, detail=words.headline(run, lane, now), lane=lane.id))
        if lane.parent in present:
            edges.append(wire.Edge(source=f"lane-{lane.parent}", target=name, label="fork"))
        else:
            crossing = "saved for undo" if run.facts.settings.direct else "read-only snapshot"
            edges.append(wire.Edge(source="snapshot", target=name, label=crossing))
        read = (each for each in lane.read if each in present and each != lane.parent)
        edges += (wire.Edge(source=f"lane-{each}", target=name, label="patch and verdict") for each in read)
        if has_cache:
            edges.append(wire.Edge(source="cache", target=name, label="shared cache"))
        if lane.spec.hosts:
            edges.append(wire.Edge(source="broker", target=name, label="brokered HTTPS"))
        label = DIRECT_LABEL if run.facts.settings.direct else "proposed tests" if lane.is_referee else "proposed diff"
        edges.append(wire.Edge(source=name, target="review", label=label))
    detail = "Undo takes it back." if run.facts.settings.direct else review
    nodes.append(wire.Node(id="review", kind="review", label="Review", detail=detail, lane=None))
    return wire.Lineage(nodes=nodes, edges=edges)
