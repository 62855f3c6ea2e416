"""`pytest --coopref sm90` runs the tests' Triton kernels on coopref."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("coopref")
    group.addoption(
        "--coopref", metavar="PROFILE", help="run Triton kernels on the CPU, as this GPU"
    )
    group.addoption(
        "--coopref-allow",
        metavar="RULE[@FILE:LINE]",
        action="append",
        default=[],
        help="go on after such a breach",
    )


def pytest_configure(config: pytest.Config) -> None:
    if profile := config.getoption("--coopref"):
        from coopref import InvalidInput, Unsupported, triton

        try:
            triton.activate(profile, allowed=config.getoption("--coopref-allow"))
        except (InvalidInput, Unsupported) as error:
            raise pytest.UsageError(f"--coopref: {error}") from None
