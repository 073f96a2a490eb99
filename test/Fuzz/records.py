"""Random structs with padding, member arrays, unions and bit-fields."""

from __future__ import annotations

from model import Field, Lines, Program, Record, braced
from values import I32, INTEGERS, SCALARS, U8, U32, Scalar, Value, unknown


def declare_record(program: Program) -> Record:
    dice, name = program.dice, program.name("Record")
    members: Lines = []
    fields: list[Field] = []
    for _ in range(dice.randint(2, 4)):
        member, type_ = program.name("field"), dice.choice(SCALARS)
        kind = dice.weighted([(4, "plain"), (3, "bits"), (1, "array"), (1, "union")])
        if kind == "plain":
            members.append(f"{type_} {member};")
            fields.append(Field(member, type_))
        elif kind == "array":
            members.append(f"{type_} {member}[2];")
            fields += [Field(f"{member}[{index}]", type_) for index in range(2)]
        elif kind == "union":
            # Clang defines a read of the member that was not written last.
            type_ = dice.choice(INTEGERS)
            last = type_.bits // 8 - 1
            members.append(f"union {{ {type_} all; u8 bytes[{last + 1}]; }} {member};")
            fields += [
                Field(f"{member}.all", type_),
                Field(f"{member}.bytes[{dice.randint(0, last)}]", U8),
            ]
        else:
            type_ = dice.choice(INTEGERS)
            for part in (f"{member}a", f"{member}b"):
                width = dice.randint(1, type_.bits)
                members.append(f"{type_} {part} : {width};")
                fields.append(Field(part, _type_when_read(type_, width)))

    fill = [f"made.{field.path} = fuzz::any<{field.type}>();" for field in fields]
    members += braced(
        f"static {name} any()", [f"{name} made{{}};", *fill, "return made;"]
    )
    observe = [f"fuzz::observe(name, {field.path}, index);" for field in fields]
    members += braced("void observe(const char *name, i64 index) const", observe)
    program.declarations += braced(f"struct {name}", members, ";")
    return Record(name, fields)


def members_of(record: Record, instance: str) -> list[Value]:
    return [unknown(f"{instance}.{field.path}", field.type) for field in record.fields]


def _type_when_read(declared: Scalar, width: int) -> Scalar:
    """A bit-field is promoted by its width, whatever its declared type."""
    if width == 32:
        return I32 if declared.is_signed else U32
    return I32 if width < 32 else declared
