"""MicroVMs of libkrun, driven by Microsandbox's SDK. They need KVM, and can be saved with their memory."""

from functools import partial
from pathlib import Path

from fanlane_providers.api import Options
from fanlane_providers.backends.vm.machine import Plan
from fanlane_providers.backends.vm.provider import Monitor, VmProvider
from fanlane_providers.backends.vm.saving import SavingSandbox
from fanlane_providers.common.options import check_options


class Microsandbox(VmProvider):
    name = "microsandbox"
    capabilities = (*VmProvider.capabilities, "snapshot", "fork")
    hardening = ("a network card that programs cannot see, and whose policy denies everything",)

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options)
        super().__init__(folder, kvm=True)

    def _without_kvm(self) -> str:
        return "Or choose a provider that needs none, such as gvisor."

    async def _monitor(self) -> Monitor:
        sdk, version = self._package("microsandbox", "microsandbox")
        return Monitor(f"microsandbox {version}", sdk)

    def _sandbox(self, plan: Plan) -> SavingSandbox:
        return SavingSandbox(plan, partial(self.destroy, plan.spec.name), self._create)
