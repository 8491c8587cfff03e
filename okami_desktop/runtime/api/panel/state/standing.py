"""Whether all is well: hosts, faults, and what needs the user."""

from collections import Counter

from okami_desktop.domain import contract
from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.contract import Demo, Incident, Metric, Overview, Queue, Service, State
from okami_desktop.domain.contract_hermes import Hermes, SshStatus
from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.domain.periods import iso
from okami_desktop.domain.status import Attention, Board, Need, Status
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.api.panel.bridge import Bridge
from okami_desktop.runtime.api.panel.state.section import Build, Section, Sources, failed_sections

MOST_INCIDENTS = 50


class Standing(Section):
    name = "status"

    def writes(self) -> Sources:
        runtime = self.runtime
        return (
            *(runtime.hosts.states, runtime.service(Bridge).changed, runtime.monitor.board),
            *(runtime.follower.failure, runtime.follower.is_caught_up, runtime.monitor.failure),
            *(runtime.tasks_failure, runtime.settings_failure, runtime.syncs),
            runtime.service(failed_sections),
        )

    async def prepare(self) -> Build:
        runtime, board = self.runtime, self.runtime.monitor.board.value
        hosts, faults = runtime.hosts.states.value, self._faults()
        needs = map(_incident, board.needs[:MOST_INCIDENTS] if board else ())
        state = State(
            status=self._status(faults),
            metrics=_metrics(board) if board else (),
            overview=Overview(
                service_health=tuple(
                    Service(host_label(h.name), None, "healthy" if h.link is Link.UP else "watch")
                    for h in hosts
                ),
                queue=_queue(board) if board else (),
                incidents=(*(Incident("P1", fault, "Okami") for fault in faults), *needs),
            ),
            hermes=self._bridge(),
            demo=Demo(True, "demo") if runtime.is_demo else Demo(),
        )
        return lambda: state

    def _faults(self) -> list[str]:
        runtime = self.runtime
        own = runtime.follower.failure, runtime.monitor.failure, runtime.tasks_failure
        causes = (
            *(_outage(each) for each in runtime.outages if each.link is Link.DOWN),
            *(each.value for each in (*own, runtime.settings_failure)),
            *(
                sync.failure and f"{name}: {sync.failure}"
                for name, sync in runtime.syncs.value.items()
            ),
            *runtime.service(failed_sections).value.values(),
        )
        return list(dict.fromkeys(filter(None, causes)))

    def _status(self, faults: list[str]) -> contract.Status:
        runtime = self.runtime
        label, detail = _("Online"), ""
        if faults:
            label, detail = _("Degraded"), faults[0]
        elif not runtime.follower.is_caught_up.value:
            label = _("Reading history")
        elif runtime.outages:
            label, detail = _("Connecting"), ", ".join(each.name for each in runtime.outages)
        if runtime.is_demo:
            label, detail = _("Demo"), detail or _("All of this is made up.")
        return contract.Status(label, not faults, None, detail)

    def _bridge(self) -> Hermes:
        bridge = self.runtime.service(Bridge)
        stored = bridge.stored
        if stored.host == LOCAL or not (state := bridge.state_of(stored.host)):
            return Hermes()
        access, latency_ms = bridge.access(stored.host), state.latency_ms
        return Hermes(
            ssh_host=access.host,
            ssh_user=access.user,
            ssh_port=access.port,
            ssh_auth_method=stored.method,
            ssh_status=SshStatus(
                "connected" if state.link is Link.UP else state.link.value,
                "" if latency_ms is None else f"{latency_ms:g} ms",
                iso(state.seen_ms) if state.seen_ms else None,
            ),
        )


def _outage(state: HostState) -> str:
    words = _("{host} is down. {cause}").format(host=state.name, cause=state.cause)
    since = _("Its data is from {time}.").format(time=iso(state.seen_ms))
    return f"{words} {since}" if state.seen_ms else words


def _incident(need: Attention) -> Incident:
    severity = "P3" if need.need is Need.FINISHED else "P2"
    title = f"{need_label(need.need)}: {need.session.name}"
    return Incident(severity, title, agent_name(need.session.agent))


def _metrics(board: Board) -> tuple[Metric, ...]:
    working = sum(agent.status is Status.WORKING for agent in board.agents)
    is_blocked = any(need.blocks_agent for need in board.needs)
    return (
        Metric(_("Agents at work"), str(working)),
        Metric(_("Needs you"), str(len(board.needs)), hot=is_blocked),
    )


def _queue(board: Board) -> tuple[Queue, ...]:
    counts = Counter(agent.status for agent in board.agents)
    return tuple(Queue(each.value, counts[each]) for each in Status if each is not Status.ENDED)
