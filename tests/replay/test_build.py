"""What the build says when a tool will not do, or a package is missing."""

import os
import shutil
import subprocess

from support import ROOT, Case


class Build(Case):
    def tool(self, name, body):
        path = self.scratch() / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def check_tools(self, *settings, path=""):
        environment = {
            **os.environ,
            "MAKEFLAGS": "",
            "PATH": f"{path}:{os.environ['PATH']}".lstrip(":"),
        }
        return subprocess.run(
            ["make", "-C", ROOT, "build-tools", *settings],
            capture_output=True,
            text=True,
            env=environment,
        )

    def test_a_wrapper_that_fails_is_passed_over(self):
        wrapper = self.tool(
            "bpftool", "echo 'WARNING: bpftool not found for kernel 5.10.110' >&2; exit 2"
        )
        self.assertEqual(self.check_tools(path=wrapper.parent).returncode, 0)
        self.assert_refused(
            self.check_tools(f"BPFTOOL={wrapper}"), 2, "no working bpftool", "BPFTOOL="
        )

    def test_an_old_libbpf_gets_its_cure(self):
        old = self.tool(
            "pkg-config", "case $1 in --atleast*) exit 1;; --modversion) echo 0.5.0;; esac"
        )
        self.assert_refused(
            self.check_tools(f"PKG_CONFIG={old}"), 2, "libbpf 0.5.0 is too old", "PKG_CONFIG_PATH"
        )

    def test_only_test_and_demo_install_packages(self):
        tools = self.scratch()
        calls = tools / "calls"
        # Both ways of looking find a package missing: dpkg's on Debian 12, and PATH elsewhere.
        for name, body in (
            ("dpkg-query", "exit 1"),
            ("sudo", f'echo sudo "$@" >>{calls}; exit 1'),
            ("apt-get", f'echo apt-get "$@" >>{calls}; exit 1'),
        ):
            (tools / name).symlink_to(self.tool(name, body))
        for name in ("bash", "grep", "id", "env"):
            (tools / name).symlink_to(shutil.which(name))
        for target, package in (
            ("static ARCH=arm64", "gcc-aarch64-linux-gnu"),
            ("deb", "dpkg-dev"),
            ("lint", "clang-tidy"),
            ("fuzz", "llvm-14"),
            ("bench", "valgrind"),
            ("accuracy", "qemu-system-x86"),
        ):
            with self.subTest(target):
                calls.write_text("")
                result = subprocess.run(
                    [shutil.which("make"), "-C", ROOT, "-o", "build/gpusnoop", *target.split()],
                    capture_output=True,
                    text=True,
                    env={"PATH": str(tools)},
                )
                self.assertEqual(calls.read_text(), "")
                self.assert_refused(result, 2, package)
