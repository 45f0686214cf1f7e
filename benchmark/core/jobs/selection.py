"""Which jobs a submission makes: one for each plan and each selected kind that can run it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from benchmark.core import limits
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs import agent_limits
from benchmark.core.jobs.plan import Plan

_REASONS_LISTED = 10
_KINDS_LISTED = 30


@dataclass(frozen=True)
class Candidate:
    info: DeviceInfo
    status: str


@dataclass(frozen=True)
class Match:
    """A job to be made.

    Unless it is `narrowed` to these devices, it may also go to one of the kind that is attached
    later.
    """

    plan: Plan
    kind: str
    devices: list[DeviceInfo]
    narrowed: bool


def match_plans(
    plans: Sequence[Plan], selectors: Sequence[str], candidates: Sequence[Candidate]
) -> list[Match]:
    kinds: dict[str, list[DeviceInfo]] = {}
    for info in _select(selectors, candidates):
        kinds.setdefault(info.kind, []).append(info)
    if len(plans) * len(kinds) > limits.JOBS_PER_SUBMISSION:
        raise UserError(
            f"That would make more than {limits.JOBS_PER_SUBMISSION:,} jobs. Submit them in parts."
        )

    groups = {kind: _alike(infos) for kind, infos in kinds.items()}
    matches = []
    for plan in plans:
        is_demanding = _is_demanding(plan)
        of_plan = []
        for kind, selected in kinds.items():
            able = _able(plan, groups[kind])
            if not able:
                continue
            is_whole_kind = len(able) == len(selected) and _selects_kind(selectors, selected[0])
            of_plan.append(Match(plan, kind, able, narrowed=is_demanding or not is_whole_kind))
        if not of_plan:
            raise _no_device_can_run(plan, kinds)
        matches += of_plan
    return _sharing_error_rate(matches)


def _is_demanding(plan: Plan) -> bool:
    """Whether a device that is attached later might be unable to run it."""
    return any(cell.test.requires or cell.host_commands for cell in plan.cells + plan.control)


def _selects_kind(selectors: Sequence[str], info: DeviceInfo) -> bool:
    if not selectors:
        return True
    return any(_names_kind(selector, info) for selector in selectors)


def _no_device_can_run(plan: Plan, kinds: dict[str, list[DeviceInfo]]) -> UserError:
    reasons = []
    for kind in list(kinds)[:_REASONS_LISTED]:
        reasons.append(f"on {kind} it {_unmet(plan, kinds[kind][0])}")
    return UserError(f"No selected device can run {plan.name}: {'; '.join(reasons)}.")


def _unmet(plan: Plan, device: DeviceInfo) -> str | None:
    return agent_limits.exceeded_by(plan, device) or plan.unmet_by(device)


def _alike(infos: Sequence[DeviceInfo]) -> list[list[DeviceInfo]]:
    """Groups of devices that no plan can tell apart.

    They spare a large suite from being tried on each of a thousand phones.
    """
    groups: dict[str, list[DeviceInfo]] = {}
    for info in infos:
        traits = info.model_dump_json(exclude={"hash", "readings"})
        groups.setdefault(traits, []).append(info)
    return list(groups.values())


def _able(plan: Plan, groups: Sequence[list[DeviceInfo]]) -> list[DeviceInfo]:
    able = []
    for group in groups:
        if not _unmet(plan, group[0]):
            able += group
    return able


def describe_devices(candidates: Sequence[Candidate]) -> str:
    if not candidates:
        return "The lab has no devices yet. Start an agent, as in: ailab agent --platform host"
    kinds: dict[str, Counter[str]] = {}
    for candidate in candidates:
        statuses = kinds.setdefault(candidate.info.kind, Counter())
        statuses[candidate.status] += 1
    listed = sorted(kinds)[:_KINDS_LISTED]
    text = ", ".join(f"{kind} ({_describe_statuses(kinds[kind])})" for kind in listed)
    if len(kinds) > len(listed):
        text += f" and {len(kinds) - len(listed)} more kinds"
    return f"Devices: {text}."


def _describe_statuses(statuses: Counter[str]) -> str:
    if statuses.total() == 1:
        return next(iter(statuses))
    return ", ".join(f"{count} {status}" for status, count in statuses.items())


def _select(selectors: Sequence[str], candidates: Sequence[Candidate]) -> list[DeviceInfo]:
    infos = [candidate.info for candidate in candidates]
    if not selectors:
        if not infos:
            raise UserError(describe_devices(candidates))
        if any(info.kind != infos[0].kind for info in infos):
            raise UserError(
                "The lab has several kinds of device: choose with --devices. "
                + describe_devices(candidates)
            )
        return infos

    for selector in selectors:
        if not any(selects(selector, info) for info in infos):
            raise UserError(f'No device matches "{selector}". {describe_devices(candidates)}')
    return [info for info in infos if any_selects(selectors, info)]


def any_selects(selectors: Sequence[str], info: DeviceInfo) -> bool:
    return any(selects(selector, info) for selector in selectors)


def selects(selector: str, info: DeviceInfo) -> bool:
    if selector.startswith("tag:"):
        return selector.removeprefix("tag:") in info.facts.tags
    return selector == info.hash or _names_kind(selector, info)


def _names_kind(selector: str, info: DeviceInfo) -> bool:
    if selector in (info.kind, info.platform):
        return True
    return fnmatchcase(info.kind.lower(), selector.lower())


def _sharing_error_rate(matches: list[Match]) -> list[Match]:
    """Tell each comparison how many others the same command gates."""
    family = sum(len(match.plan.control) for match in matches)
    shared = []
    for match in matches:
        plan = match.plan
        if plan.compare and plan.compare.family < family:
            options = plan.compare.model_copy(update={"family": family})
            plan = plan.model_copy(update={"compare": options})
        shared.append(replace(match, plan=plan))
    return shared
