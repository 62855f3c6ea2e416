"""Writes the driver's tables from Vulkan's registry: generate_tables.py VK_XML DEVICE_JSON FOLDER.

commands.inc lists the commands of Vulkan 1.3 and of the extensions in DEVICE_JSON. registry.inc
describes those extensions, and the structures through which programs ask for features and
properties.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

VERSION = "1.3"
CORE, NEVER = "", "-"
LEVELS = {
    "VkPhysicalDevice": "physical_device",
    "VkDevice": "device",
    "VkQueue": "device",
    "VkCommandBuffer": "device",
}


def is_for_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


class Registry:
    def __init__(self, path: Path, implemented: set[str]) -> None:
        self.root = ElementTree.parse(path).getroot()
        self.types = {each.get("name", ""): each for each in self.find("types/type[@name]")}
        self.aliases = {
            each.attrib["name"]: each.attrib["alias"]
            for each in [*self.types.values(), *self.find("commands/command")]
            if "alias" in each.attrib
        }
        # What vulkan_core.h declares.
        portable = [each for each in self.find("extensions/extension") if not each.get("platform")]
        self.extensions = [
            each for each in self.find("extensions/extension") if each.get("name") in implemented
        ]
        # By command or structure: the part of the driver that brings it.
        self.providers: dict[str, str] = {}
        self.commands: set[str] = set()
        for version in self.find("feature"):
            self.provide(version, CORE if version.attrib["number"] <= VERSION else NEVER)
        for extension in portable:
            self.provide(
                extension, extension.attrib["name"] if extension in self.extensions else NEVER
            )

    def find(self, path: str) -> list[Element]:
        return [each for each in self.root.findall(path) if is_for_vulkan(each)]

    def provide(self, part: Element, provider: str) -> None:
        for block in filter(is_for_vulkan, part.findall("require")):
            for item in block.findall("type"):
                name = self.aliases.get(item.attrib["name"], item.attrib["name"])
                if self.providers.get(name, NEVER) == NEVER:
                    self.providers[name] = provider
            if provider != NEVER:
                self.commands |= {item.attrib["name"] for item in block.findall("command")}

    def members(self, structure: str, path: str = "") -> Iterator[tuple[str, str]]:
        """The name and the path of each number or array, in nested structures too."""
        for member in filter(is_for_vulkan, self.types[structure].findall("member")):
            name, kind = member.findtext("name", ""), member.findtext("type", "")
            if kind in self.types and self.types[kind].get("category") == "struct":
                yield from self.members(kind, f"{path}{name}.")
            elif name not in ("sType", "pNext"):
                yield name, path + name

    def structure_type(self, structure: str) -> str | None:
        member = self.types[structure].find("member[@values]")
        return None if member is None else member.get("values")


def command_lines(registry: Registry) -> Iterator[str]:
    first_types = {
        each.findtext("proto/name"): each.findtext("param/type", "")
        for each in registry.find("commands/command[proto]")
    }
    for name in sorted({registry.aliases.get(name, name) for name in registry.commands}):
        yield f"COMMAND({name}, {LEVELS.get(first_types[name], 'instance')})"
    for name in sorted(registry.commands & registry.aliases.keys()):
        yield f"ALIAS({name}, {registry.aliases[name]})"


def registry_lines(registry: Registry) -> Iterator[str]:
    yield "constexpr Extension extension_table[] = {"
    for extension in registry.extensions:
        version = next(
            each.get("value")
            for each in extension.iter("enum")
            if each.attrib["name"].endswith("_SPEC_VERSION")
        )
        of_instance = str(extension.get("type") == "instance").lower()
        yield f'{{"{extension.get("name")}", {version}, {of_instance}}},'
    yield "};"

    structures = [
        name
        for name in registry.providers
        if name in registry.types and registry.structure_type(name)
    ]
    yield "constexpr VkStructureType known_types[] = {"
    yield from (f"{registry.structure_type(name)}," for name in structures)
    yield "};"

    # A feature that the driver lacks must read as false, and cannot be enabled.
    for table, head, lacking_too in (
        ("feature_table", "VkPhysicalDeviceFeatures2", True),
        ("property_table", "VkPhysicalDeviceProperties2", False),
    ):
        yield f"constexpr Member {table}[] = {{"
        for name in structures:
            provider = registry.providers[name]
            extended = registry.types[name].get("structextends", "").split(",")
            if head in (name, *extended) and (lacking_too or provider != NEVER):
                for member, path in registry.members(name):
                    yield (
                        f"member<decltype({name}{{}}.{path})>({registry.structure_type(name)}, "
                        f'"{provider}", "{member}", offsetof({name}, {path})),'
                    )
        yield "};"


def main() -> None:
    vk_xml, device_json, folder = map(Path, sys.argv[1:])
    device = json.loads(device_json.read_text())
    registry = Registry(vk_xml, {*device["extensions"], *device["optional_extensions"]})
    folder.mkdir(exist_ok=True)
    for name, lines in (("commands.inc", command_lines), ("registry.inc", registry_lines)):
        text = "".join(f"{line}\n" for line in lines(registry))
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)


if __name__ == "__main__":
    main()
