"""Installs nnre_allennlp.pth into site-packages, which setup.cfg cannot express."""

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithImportHook(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel does not include `build_lib`.
        editable_root = self.get_finalized_command("install").install_lib
        self.copy_file("nnre_allennlp.pth", editable_root if self.editable_mode else self.build_lib)


setup(cmdclass={"build_py": BuildWithImportHook})
