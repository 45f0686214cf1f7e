"""Which jobs a submission makes: one for each plan and each kind of device that is selected and can run it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchmark.core import limits
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import Plan


@dataclass(frozen=True)
class Candidate:
    info: DeviceInfo
    status: str


@dataclass(frozen=True)
class Match:
    """Unless it is `narrowed` to these devices, the job may also go to one of the kind that is attached later."""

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
    alike = {kind: _alike(infos) for kind, infos in kinds.items()}
    matches = []
    for plan in plans:
        able = {kind: _able(plan, groups) for kind, groups in alike.items()}
        if not any(able.values()):
            reasons = "; ".join(
                f"on {kind} it {plan.unmet_by(infos[0])}"
                for kind, infos in list(kinds.items())[:10]
            )
            raise UserError(f"No selected device can run {plan.name}: {reasons}.")
        demanding = any(cell.test.requires or cell.host_steps for cell in plan.cells + plan.control)
        for kind, infos in able.items():
            whole_kind = not selectors or any(
                _names_kind(selector, kinds[kind][0]) for selector in selectors
            )
            if infos:
                matches.append(
                    Match(
                        plan,
                        kind,
                        infos,
                        demanding or not whole_kind or len(infos) < len(kinds[kind]),
                    )
                )
    return _sharing_error_rate(matches)


def _alike(infos: Sequence[DeviceInfo]) -> list[list[DeviceInfo]]:
    """Groups that no plan can tell apart, so that a large suite is not tried on each of a thousand phones."""
    groups: dict[str, list[DeviceInfo]] = {}
    for info in infos:
        groups.setdefault(info.model_dump_json(exclude={"hash", "readings"}), []).append(info)
    return list(groups.values())


def _able(plan: Plan, groups: Sequence[list[DeviceInfo]]) -> list[DeviceInfo]:
    able = []
    for group in groups:
        if not plan.unmet_by(group[0]):
            able += group
    return able


def describe_devices(candidates: Sequence[Candidate]) -> str:
    if not candidates:
        return "The lab has no devices yet. Start an agent, as in: ailab agent --platform host"
    kinds: dict[str, Counter[str]] = {}
    for candidate in candidates:
        kinds.setdefault(candidate.info.kind, Counter())[candidate.status] += 1
    listed = [
        f"{kind} ({', '.join(f'{n} {status}' if counts.total() > 1 else status for status, n in counts.items())})"
        for kind, counts in sorted(kinds.items())
    ]
    more = f" and {len(listed) - 30} more kinds" if len(listed) > 30 else ""
    return f"Devices: {', '.join(listed[:30])}{more}."


def _select(selectors: Sequence[str], candidates: Sequence[Candidate]) -> list[DeviceInfo]:
    infos = [candidate.info for candidate in candidates]
    if not selectors:
        if len({info.kind for info in infos}) != 1:
            choose = "The lab has several kinds of device: choose with --devices. " if infos else ""
            raise UserError(choose + describe_devices(candidates))
        return infos
    for selector in selectors:
        if not any(selects(selector, info) for info in infos):
            raise UserError(f'No device matches "{selector}". {describe_devices(candidates)}')
    return [info for info in infos if any(selects(selector, info) for selector in selectors)]


def selects(selector: str, info: DeviceInfo) -> bool:
    if selector.startswith("tag:"):
        return selector.removeprefix("tag:") in info.facts.tags
    return selector == info.hash or _names_kind(selector, info)


def _names_kind(selector: str, info: DeviceInfo) -> bool:
    return selector in (info.kind, info.platform) or fnmatchcase(
        info.kind.lower(), selector.lower()
    )


def _sharing_error_rate(matches: list[Match]) -> list[Match]:
    """Tell each comparison how many others the same command gates."""
    family = sum(len(match.plan.control) for match in matches)
    shared = []
    for match in matches:
        plan = match.plan
        if plan.compare and plan.compare.family < family:
            plan = plan.model_copy(
                update={"compare": plan.compare.model_copy(update={"family": family})}
            )
        shared.append(Match(plan, match.kind, match.devices, match.narrowed))
    return shared
