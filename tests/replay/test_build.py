"""What the build says when a tool will not do."""

import os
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
