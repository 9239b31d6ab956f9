"""Reads OTLP profiles and Pyroscope's requests, under the names that their JSON forms have."""

import gzip
import struct
from collections import Counter
from types import SimpleNamespace

from format_spec import number_bytes, numbers, take_number


def varints(data):
    return list(numbers(data, False))


def fixed64s(data):
    return [value for (value,) in struct.iter_unpack("<Q", data)]


# A field is its name and a function, a message, or a list of one of those if it is repeated.
TEXT = bytes.decode
VALUE = {1: ("stringValue", TEXT), 3: ("intValue", int)}
TYPE = {1: ("typeStrindex", int), 2: ("unitStrindex", int)}
SAMPLE = {
    **{1: ("stackIndex", int), 2: ("attributeIndices", varints)},
    **{4: ("values", varints), 5: ("timestampsUnixNano", fixed64s)},
}
PROFILE = {
    **{1: ("sampleType", TYPE), 2: ("samples", [SAMPLE]), 3: ("timeUnixNano", int)},
    **{4: ("durationNano", int), 5: ("periodType", TYPE), 6: ("period", int)},
    7: ("profileId", bytes.hex),
}
RESOURCE_PROFILES = {
    1: ("resource", {1: ("attributes", [{1: ("key", TEXT), 2: ("value", VALUE)}])}),
    2: ("scopeProfiles", [{1: ("scope", {1: ("name", TEXT)}), 2: ("profiles", [PROFILE])}]),
}
MAPPING = {2: ("memoryLimit", int), 4: ("filenameStrindex", int), 5: ("attributeIndices", varints)}
LOCATION = {
    **{1: ("mappingIndex", int), 2: ("address", int), 4: ("attributeIndices", varints)},
    3: ("lines", [{1: ("functionIndex", int), 2: ("line", int)}]),
}
DICTIONARY = {
    1: ("mappingTable", [MAPPING]),
    2: ("locationTable", [LOCATION]),
    3: ("functionTable", [{1: ("nameStrindex", int), 3: ("filenameStrindex", int)}]),
    4: ("linkTable", [{1: ("traceId", bytes.hex), 2: ("spanId", bytes.hex)}]),
    5: ("stringTable", [TEXT]),
    6: ("attributeTable", [{1: ("keyStrindex", int), 2: ("value", VALUE)}]),
    7: ("stackTable", [{1: ("locationIndices", varints)}]),
}
PROFILES_DATA = {1: ("resourceProfiles", [RESOURCE_PROFILES]), 2: ("dictionary", DICTIONARY)}
PUSH_SERIES = {
    1: ("labels", [{1: ("name", TEXT), 2: ("value", TEXT)}]),
    2: ("samples", [{1: ("rawProfile", bytes), 2: ("ID", TEXT)}]),
}


def decode(data, schema):
    message, at = {}, 0
    while at < len(data):
        tag, at = take_number(data, at)
        if tag & 7 == 1:
            value, at = fixed64s(data[at : at + 8])[0], at + 8
        else:
            value, at = take_number(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        name, kind = schema[tag >> 3]
        one = kind[0] if isinstance(kind, list) else kind
        value = decode(value, one) if isinstance(one, dict) else one(value)
        if isinstance(kind, list):
            message.setdefault(name, []).append(value)
        else:
            message[name] = value
    return message


def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3]) + number_bytes(value)
    return bytes([number << 3 | 2]) + number_bytes(len(value)) + value


class Dictionary:
    def __init__(self, tables):
        self.tables = tables

    def entry(self, table, holder, key):
        return self.tables[f"{table}Table"][holder.get(key, 0)]

    def text(self, holder, key):
        """The Collector moves a resource's strings into the table."""
        return holder[key] if key in holder else self.entry("string", holder, f"{key}Strindex")

    def value(self, value):
        return int(value["intValue"]) if "intValue" in value else self.text(value, "stringValue")

    def pairs(self, pairs):
        values = {self.text(pair, "key"): self.value(pair["value"]) for pair in pairs}
        assert len(values) == len(pairs)
        return values

    def attributes(self, holder):
        indices = holder.get("attributeIndices", [])
        return self.pairs([self.tables["attributeTable"][index] for index in indices])

    def type(self, message):
        parts = ("typeStrindex", "unitStrindex")
        return "/".join(self.entry("string", message, part) for part in parts)

    def line(self, line):
        function = self.entry("function", line, "functionIndex")
        name, file = (self.entry("string", function, f"{n}Strindex") for n in ("name", "filename"))
        return name, file, int(line.get("line", 0))

    def location(self, index):
        location = self.tables["locationTable"][index]
        mapping = self.entry("mapping", location, "mappingIndex")
        return SimpleNamespace(
            lines=[self.line(line) for line in location["lines"]],
            type=self.attributes(location).get("profile.frame.type"),
            address=int(location.get("address", 0)),
            file=self.entry("string", mapping, "filenameStrindex"),
            build_id=self.attributes(mapping).get("process.executable.build_id.gnu"),
        )

    def sample(self, resource, profile, sample):
        indices = self.entry("stack", sample, "stackIndex")["locationIndices"]
        locations = [self.location(index) for index in indices]
        names = [name for location in locations for name, _, _ in location.lines]
        thread = self.attributes(sample)
        times = [int(time) for time in sample["timestampsUnixNano"]]
        values = [int(value) for value in sample.get("values", [1] * len(times))]
        start, period = int(profile["timeUnixNano"]), int(profile.get("period", 0))
        assert all(start <= time < start + int(profile["durationNano"]) for time in times)
        assert len(values) == len(times)
        return SimpleNamespace(
            **{"resource": resource, "thread": thread, "locations": locations, "times": times},
            stack=";".join([thread["thread.name"], *reversed(names)]),
            type=self.type(profile["sampleType"]),
            period_type=self.type(profile.get("periodType", {})),
            count=sum(values),
            weight=sum(values) * (period or 1),
            id=profile["profileId"],
        )


def samples_in(message):
    """Takes ProfilesData as bytes, or as the Collector's JSON."""
    message = decode(message, PROFILES_DATA) if isinstance(message, bytes) else message
    dictionary, samples = Dictionary(message["dictionary"]), []
    for each in message["resourceProfiles"]:
        resource = dictionary.pairs(each["resource"]["attributes"])
        for profile in (
            profile for scope in each["scopeProfiles"] for profile in scope["profiles"]
        ):
            samples += [dictionary.sample(resource, profile, one) for one in profile["samples"]]
    return samples


def samples_posted(*requests):
    return [sample for each in requests for sample in samples_in(gzip.decompress(each.body))]


def by_stack(samples, figure="count"):
    sums = Counter()
    for sample in samples:
        sums[sample.stack] += getattr(sample, figure)
    return sums


def pushed(request):
    """The one profile in a request to Pyroscope."""
    (series,) = decode(request.body, {1: ("series", [PUSH_SERIES])})["series"]
    (sample,) = series["samples"]
    labels = {label["name"]: label["value"] for label in series["labels"]}
    assert len(labels) == len(series["labels"])
    return SimpleNamespace(labels=labels, pprof=sample["rawProfile"], id=sample["ID"])
