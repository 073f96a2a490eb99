#ifndef TORNADO_OPS_TD
#define TORNADO_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tornado_Dialect : Dialect {
  let name = "tornado";
  let cppNamespace = "::tornado";
  let summary = "Annotated loop nests, the memory they touch, and kernels";
  let description = [{
    A `func.func` holds one nest and the host code around it. Pointers are
    64-bit host addresses, and memory is reached as a buffer plus a byte offset.
    `docs/architecture.md` gives the reasons.
  }];
  let useDefaultTypePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Types and enumerations
//===----------------------------------------------------------------------===//

class Tornado_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::tornado";
}

def Tornado_Space : Tornado_Enum<"Space", "address space", [
  I32EnumAttrCase<"Global", 0, "global">,
  I32EnumAttrCase<"Local", 1, "local">,
  I32EnumAttrCase<"Private", 2, "private">]>;

def Tornado_Operator : Tornado_Enum<"Operator",
    "associative and commutative operator", [
  I32EnumAttrCase<"Add", 1, "add">,
  I32EnumAttrCase<"Mul", 2, "mul">,
  I32EnumAttrCase<"And", 3, "and">,
  I32EnumAttrCase<"Or", 4, "or">,
  I32EnumAttrCase<"Xor", 5, "xor">,
  I32EnumAttrCase<"MinSigned", 6, "minsi">,
  I32EnumAttrCase<"MaxSigned", 7, "maxsi">,
  I32EnumAttrCase<"MinUnsigned", 8, "minui">,
  I32EnumAttrCase<"MaxUnsigned", 9, "maxui">,
  I32EnumAttrCase<"AddFloat", 10, "addf">,
  I32EnumAttrCase<"MulFloat", 11, "mulf">,
  I32EnumAttrCase<"MinFloat", 12, "minnumf">,
  I32EnumAttrCase<"MaxFloat", 13, "maxnumf">]>;

def Tornado_GridQuery : Tornado_Enum<"GridQuery", "property of the grid", [
  I32EnumAttrCase<"LocalId", 0, "local_id">,
  I32EnumAttrCase<"LocalSize", 1, "local_size">,
  I32EnumAttrCase<"GroupId", 2, "group_id">,
  I32EnumAttrCase<"GroupCount", 3, "num_groups">]>;

def Tornado_Ending : Tornado_Enum<"Ending", "what follows a trap", [
  I32EnumAttrCase<"Error", 0, "error">,
  I32EnumAttrCase<"Abort", 1, "abort">,
  I32EnumAttrCase<"Exit", 2, "exit">,
  I32EnumAttrCase<"QuickExit", 3, "quick_exit">,
  I32EnumAttrCase<"ImmediateExit", 4, "immediate_exit">,
  I32EnumAttrCase<"Thrown", 5, "thrown">,
  I32EnumAttrCase<"Declined", 6, "declined">,
  I32EnumAttrCase<"Exhausted", 7, "exhausted">,
  I32EnumAttrCase<"Left", 8, "left">]>;

def Tornado_Question : Tornado_Enum<"Question", "what a stub asks the runtime", [
  I32EnumAttrCase<"Capacity", 0, "capacity">,
  I32EnumAttrCase<"Limit", 1, "limit">,
  I32EnumAttrCase<"HasPlainLetters", 2, "has_plain_letters">,
  I32EnumAttrCase<"HasPlainRandom", 3, "has_plain_random">,
  I32EnumAttrCase<"LocalSizeX", 4, "local_size_x">,
  I32EnumAttrCase<"LocalSizeY", 5, "local_size_y">,
  I32EnumAttrCase<"LocalSizeZ", 6, "local_size_z">,
  I32EnumAttrCase<"GlobalSizeX", 7, "global_size_x">,
  I32EnumAttrCase<"GlobalSizeY", 8, "global_size_y">,
  I32EnumAttrCase<"GlobalSizeZ", 9, "global_size_z">]>;

def Tornado_Query : Tornado_Enum<"Query", "what only the runtime knows", [
  I32EnumAttrCase<"First", 0, "first">,
  I32EnumAttrCase<"Count", 1, "count">,
  I32EnumAttrCase<"InnerCount", 2, "inner_count">,
  I32EnumAttrCase<"LeastOffset", 3, "least_offset">,
  I32EnumAttrCase<"SpanBytes", 4, "span_bytes">,
  I32EnumAttrCase<"Disjoint", 5, "disjoint">,
  I32EnumAttrCase<"Exclusive", 6, "exclusive">,
  I32EnumAttrCase<"Trapless", 7, "trapless">,
  I32EnumAttrCase<"ComputeUnits", 8, "compute_units">,
  I32EnumAttrCase<"LocalMemory", 9, "local_memory">,
  I32EnumAttrCase<"MaxGroupSize", 10, "max_group_size">,
  I32EnumAttrCase<"RowBits", 11, "row_bits">,
  I32EnumAttrCase<"Generation", 12, "generation">,
  I32EnumAttrCase<"VectorBytes", 13, "vector_bytes">,
  I32EnumAttrCase<"InPlace", 14, "in_place">,
  I32EnumAttrCase<"GlobalMemory", 15, "global_memory">]>;

def Tornado_Format : Tornado_Enum<"Format", "type of a product's operand", [
  I32EnumAttrCase<"S8", 0, "s8">,
  I32EnumAttrCase<"U8", 1, "u8">,
  I32EnumAttrCase<"F16", 2, "f16">,
  I32EnumAttrCase<"BF16", 3, "bf16">,
  I32EnumAttrCase<"TF32", 4, "tf32">,
  I32EnumAttrCase<"F64", 5, "f64">,
  // Numbers of the sum's own type, which no tensor core takes.
  I32EnumAttrCase<"Plain32", 6, "plain32">,
  I32EnumAttrCase<"Plain64", 7, "plain64">]>;

def Tornado_Service : Tornado_Enum<"Service", "argument from the runtime", [
  I32EnumAttrCase<"Groups", 0, "groups">,
  I32EnumAttrCase<"Partials", 1, "partials">,
  I32EnumAttrCase<"Log", 2, "log">,
  I32EnumAttrCase<"Rows", 3, "rows">,
  I32EnumAttrCase<"RowTable", 4, "row_table">,
  I32EnumAttrCase<"Survey", 5, "survey">,
  I32EnumAttrCase<"Owners", 6, "owners">,
  I32EnumAttrCase<"KnownRows", 7, "known_rows">,
  I32EnumAttrCase<"MissedRows", 8, "missed_rows">,
  I32EnumAttrCase<"Relayed", 9, "relayed">]>;

def Tornado_Owner : Tornado_Enum<"Owner", "who takes a tile", [
  I32EnumAttrCase<"Threads", 0, "threads">,
  I32EnumAttrCase<"Chunks", 1, "chunks">,
  I32EnumAttrCase<"Groups", 2, "groups">,
  I32EnumAttrCase<"Members", 3, "members">]>;

def Tornado_Order : Tornado_Enum<"Order", "how a thread takes its points", [
  I32EnumAttrCase<"Looped", 0, "looped">,
  I32EnumAttrCase<"Unrolled", 1, "unrolled">,
  I32EnumAttrCase<"Interleaved", 2, "interleaved">]>;

def Tornado_Buffer : TypeDef<Tornado_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "untyped bytes in one address space";
  let parameters = (ins EnumParameter<Tornado_Space>:$space);
  let assemblyFormat = "`<` $space `>`";
}

def Tornado_GlobalBuffer : Type<
    And<[Tornado_Buffer.predicate,
         CPred<"::llvm::cast<::tornado::BufferType>($_self).getSpace() == "
               "::tornado::Space::Global">]>,
    "global buffer", "::tornado::BufferType">,
  BuildableType<"::tornado::BufferType::get($_builder.getContext(), "
                "::tornado::Space::Global)">;

def Tornado_Accumulator : TypeDef<Tornado_Dialect, "Accumulator"> {
  let mnemonic = "accumulator";
  let summary = "the state of a reduction";
  let builderCall = "::tornado::AccumulatorType::get($_builder.getContext())";
}

class Tornado_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tornado_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

def Tornado_RootOp : Tornado_Op<"root", [Pure]> {
  let summary = "the memory at an address that is fixed while the nest runs";
  let description = [{
    `size` is given when the address starts an object of known size.
    `scratch` says that nothing reads the object after the nest.

    ```mlir
    %a = tornado.root %address "a" {size = 4096 : i64}
    ```
  }];
  let arguments = (ins I64:$address, StrAttr:$name,
                       OptionalAttr<I64Attr>:$size, UnitAttr:$scratch);
  let results = (outs Tornado_GlobalBuffer:$buffer);
  let assemblyFormat = "$address $name attr-dict";
}

def Tornado_RowOp : Tornado_Op<"row", [Pure]> {
  let summary = "the memory at an address that the nest finds in data";
  let description = [{
    ```mlir
    %pointer = tornado.load %table[%offset] : <global>, i64
    %row = tornado.row %pointer
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs Tornado_GlobalBuffer:$buffer);
  let assemblyFormat = "$address attr-dict";
}

def Tornado_TemporaryOp : Tornado_Op<"temporary"> {
  let summary = "uninitialised device memory that the nests of a variant share";
  let description = [{
    ```mlir
    %sums = tornado.temporary %bytes "sums"
    ```
  }];
  let arguments = (ins I64:$bytes, StrAttr:$name);
  let results = (outs Res<Tornado_GlobalBuffer, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "$bytes $name attr-dict";
}

def Tornado_LocalMemoryOp : Tornado_Op<"local_memory"> {
  let summary = "work-group memory whose size the launch gives, aligned to 16";
  let description = [{
    A function has at most one, in its host code.

    ```mlir
    %block = tornado.local_memory %bytes : <local>
    ```
  }];
  let arguments = (ins I64:$bytes);
  let results = (outs Res<Tornado_Buffer, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "$bytes attr-dict `:` type($buffer)";
}

def Tornado_AllocaOp : Tornado_Op<"alloca"> {
  let summary = "uninitialised private or work-group memory, aligned to 16";
  let description = [{
    With a `capacity` it has so many times the size, and a kernel finds it in a
    temporary.

    ```mlir
    %scratch = tornado.alloca 64 : <private>
    %stack = tornado.alloca 8 times %capacity : <private>
    ```
  }];
  let arguments = (ins I64Attr:$size, Optional<I64>:$capacity);
  let results = (outs Res<Tornado_Buffer, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "$size (`times` $capacity^)? attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def Tornado_LoadOp : Tornado_Op<"load"> {
  let summary = "a naturally aligned load at a byte offset";
  let description = [{
    ```mlir
    %x = tornado.load %a[%offset] : <global>, f32
    ```
  }];
  let arguments = (ins Arg<Tornado_Buffer, "", [MemRead]>:$buffer, I64:$offset);
  let results = (outs AnyType:$value);
  let assemblyFormat =
      "$buffer `[` $offset `]` attr-dict `:` type($buffer) `,` type($value)";
  let hasVerifier = 1;
}

def Tornado_StoreOp : Tornado_Op<"store"> {
  let summary = "a naturally aligned store at a byte offset";
  let description = [{
    ```mlir
    tornado.store %x, %a[%offset] : <global>, f32
    ```
  }];
  let arguments = (ins AnyType:$value,
                       Arg<Tornado_Buffer, "", [MemWrite]>:$buffer, I64:$offset);
  let assemblyFormat = [{
    $value `,` $buffer `[` $offset `]` attr-dict
    `:` type($buffer) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Tornado_AtomicOp : Tornado_Op<"atomic", [AllTypesMatch<["value", "old"]>]> {
  let summary = "a relaxed atomic update that every target has natively";
  let description = [{
    ```mlir
    %old = tornado.atomic add %one, %bins[%offset] : <global>, i32
    ```
  }];
  let arguments = (ins Tornado_Operator:$kind, AnyType:$value,
      Arg<Tornado_Buffer, "", [MemRead, MemWrite]>:$buffer, I64:$offset);
  let results = (outs AnyType:$old);
  let assemblyFormat = [{
    $kind $value `,` $buffer `[` $offset `]` attr-dict
    `:` type($buffer) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Tornado_CompareExchangeOp : Tornado_Op<"compare_exchange",
    [AllTypesMatch<["expected", "value", "old"]>]> {
  let summary = "atomically stores `value` where `expected` is found";
  let description = [{
    ```mlir
    %old = tornado.compare_exchange %expected, %new, %a[%offset] : <global>, i32
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$expected,
      AnyTypeOf<[I32, I64]>:$value,
      Arg<Tornado_Buffer, "", [MemRead, MemWrite]>:$buffer, I64:$offset);
  let results = (outs AnyTypeOf<[I32, I64]>:$old);
  let assemblyFormat = [{
    $expected `,` $value `,` $buffer `[` $offset `]` attr-dict
    `:` type($buffer) `,` type($value)
  }];
}

def Tornado_DisplaceOp : Tornado_Op<"displace", [Pure]> {
  let summary = "a view that starts some bytes into a buffer";
  let description = [{
    ```mlir
    %row = tornado.displace %rows[%offset]
    ```
  }];
  let arguments = (ins Tornado_GlobalBuffer:$base, I64:$offset);
  let results = (outs Tornado_GlobalBuffer:$buffer);
  let assemblyFormat = "$base `[` $offset `]` attr-dict";
}

def Tornado_AddressOp : Tornado_Op<"address", [Pure]> {
  let summary = "a buffer's device address, of use only for its alignment";
  let description = [{
    ```mlir
    %address = tornado.address %a
    ```
  }];
  let arguments = (ins Tornado_GlobalBuffer:$buffer);
  let results = (outs I64:$address);
  let assemblyFormat = "$buffer attr-dict";
}

//===----------------------------------------------------------------------===//
// Host code
//===----------------------------------------------------------------------===//

def Tornado_HostLoadOp : Tornado_Op<"host_load", [MemoryEffects<[MemRead]>]> {
  let summary = "reads a scalar on the nest's behalf; zero if not `guard`";
  let description = [{
    The launch checks that the nest touches the scalar in no other way, unless
    the load is `unchecked` because a `tornado.host_store` stands for it.

    ```mlir
    %n = tornado.host_load %address if %guard "n" : i32
    ```
  }];
  let arguments = (ins I64:$address, I1:$guard, StrAttr:$name,
                       OptionalAttr<Tornado_Operator>:$update,
                       UnitAttr:$unchecked);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$address `if` $guard $name attr-dict `:` type($value)";
}

def Tornado_HostStoreOp : Tornado_Op<"host_store", [MemoryEffects<[MemWrite]>]> {
  let summary = "after the nest, stores a scalar unless it has that value";
  let description = [{
    `update` is set, on the store and its load, when the two only fold in a
    reduction, so that two reductions may share one variable. `unchecked`
    exempts the store from the launch check.

    ```mlir
    tornado.host_store %sum, %address if %guard "sum" : f32
    ```
  }];
  let arguments = (ins AnyType:$value, I64:$address, I1:$guard, StrAttr:$name,
                       OptionalAttr<Tornado_Operator>:$update,
                       UnitAttr:$unchecked);
  let assemblyFormat =
      "$value `,` $address `if` $guard $name attr-dict `:` type($value)";
}

def Tornado_ReadableOp : Tornado_Op<"readable", [MemoryEffects<[MemRead]>]> {
  let summary = "whether the host can read some bytes without a fault";
  let description = [{
    It guards a variable that the nest may or may not reach. If the bytes
    cannot be read, it does not.

    ```mlir
    %guard = tornado.readable %address, %size
    ```
  }];
  let arguments = (ins I64:$address, I64:$size);
  let results = (outs I1:$readable);
  let assemblyFormat = "$address `,` $size attr-dict";
}

def Tornado_ResidentOp : Tornado_Op<"resident", [MemoryEffects<[MemRead]>]> {
  let summary = "an address if a device has what is there, and otherwise 0";
  let description = [{
    A follower's kernel reads an element through it. Where it is 0, the stub
    reads the element instead.

    ```mlir
    %there = tornado.resident %address
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs I64:$resident);
  let assemblyFormat = "$address attr-dict";
}

def Tornado_AskOp : Tornado_Op<"ask", [Pure]> {
  let summary = "the runtime's answer to an abi::Question, before the launch";
  let description = [{
    ```mlir
    %depth = tornado.ask capacity
    ```
  }];
  let arguments = (ins Tornado_Question:$question);
  let results = (outs I64:$answer);
  let assemblyFormat = "$question attr-dict";
}

def Tornado_RequireOp : Tornado_Op<"require", [MemoryEffects<[MemWrite]>]> {
  let summary = "leaves the loop to the host unless the condition holds";
  let description = [{
    ```mlir
    tornado.require %positive, "the step is not positive"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$cause);
  let assemblyFormat = "$condition `,` $cause attr-dict";
}

def Tornado_RehearseOp : Tornado_Op<"rehearse",
    [Pure, IsolatedFromAbove, SingleBlock, NoTerminator]> {
  let summary = "runs the addresses that every iteration has in a work array";
  let description = [{
    It gives the offsets at which the touched bytes start and end. The end comes
    first if a byte is read before it is written, or lies beyond the `limit`. The
    stub keeps the answer while the inputs stay the same.

    ```mlir
    %begin, %end = tornado.rehearse(%n : i64) within 4096 {
    ^bb0(%count: i64):
      ... tornado.touch %offset, 8 {writes}
    }
    ```
  }];
  let arguments = (ins Variadic<AnyInteger>:$inputs, I64Attr:$limit);
  let results = (outs I64:$begin, I64:$end);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "`(` ($inputs^ `:` type($inputs))? `)` `within` $limit $region attr-dict";
}

def Tornado_TouchOp : Tornado_Op<"touch", [MemoryEffects<[MemWrite]>]> {
  let summary = "in a rehearsal, stands for an access of so many bytes";
  let description = [{
    ```mlir
    tornado.touch %offset, 8 {writes}
    ```
  }];
  let arguments = (ins I64:$offset, I32Attr:$width, UnitAttr:$writes);
  let assemblyFormat = "$offset `,` $width attr-dict";
}

def Tornado_PrivatizedOp : Tornado_Op<"privatized", [MemoryEffects<[MemWrite]>]> {
  let summary = "says that each iteration has its own copy of a root's object";
  let description = [{
    The launch checks that the nest reaches the object through no other pointer.

    ```mlir
    tornado.privatized %scratch
    ```
  }];
  let arguments = (ins Tornado_GlobalBuffer:$buffer);
  let assemblyFormat = "$buffer attr-dict";
}

def Tornado_ApartOp : Tornado_Op<"apart", [MemoryEffects<[MemWrite]>]> {
  let summary = "says that no two iterations meet through a root, if a test holds";
  let description = [{
    The dependence test has proved it, so the launch need not check. With a
    `depth`, it is about the rows that lie so many pointers behind the root.

    ```mlir
    tornado.apart %c if %rowsFit
    ```
  }];
  let arguments = (ins Tornado_GlobalBuffer:$buffer, I1:$condition,
                       DefaultValuedAttr<I32Attr, "0">:$depth);
  let assemblyFormat = "$buffer `if` $condition attr-dict";
}

def Tornado_LaunchOp : Tornado_Op<"launch",
    [MemoryEffects<[MemWrite]>, AttrSizedOperandSegments]> {
  let summary = "in a stub, hands the nest and its values to the runtime";
  let description = [{
    The `pointers` may lead to a GPU's own memory, where the host cannot run it.

    ```mlir
    tornado.launch %count, %address, %alpha : i64, i64, f32 through (%address)
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values, Variadic<I64>:$pointers);
  let assemblyFormat =
      "$values attr-dict `:` type($values) `through` `(` $pointers `)`";
}

//===----------------------------------------------------------------------===//
// Nests and reductions
//===----------------------------------------------------------------------===//

def Tornado_YieldOp : Tornado_Op<"yield", [Pure, Terminator, ReturnLike,
    ParentOneOf<["AccumulatorOp"]>]> {
  let summary = "gives the result of an accumulator's combiner";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Tornado_NestOp : Tornado_Op<"nest",
    [SingleBlock, NoTerminator, AutomaticAllocationScope]> {
  let summary = "independent iterations, numbered from zero in each dimension";
  let description = [{
    The host code after a nest runs only if it had at least one iteration.

    ```mlir
    tornado.nest (%rows, %columns) {
    ^bb0(%r: i64, %c: i64):
      ...
    }
    ```
  }];
  let arguments = (ins Variadic<I64>:$counts);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "` ` `(` $counts `)` $region attr-dict";
  let hasVerifier = 1;
}

def Tornado_AccumulatorOp : Tornado_Op<"accumulator",
    [IsolatedFromAbove, MemoryEffects<[MemAlloc]>]> {
  let summary = "a monoid that iterations contribute to";
  let description = [{
    The region combines an earlier state with a later one. It must be
    associative, and commutative too unless `ordered` is set.

    ```mlir
    %sum = tornado.accumulator "sum" [-0.0 : f32] {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tornado.yield %c : f32
    } {kind = "sum"}
    ```
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$kind, ArrayAttr:$identity,
                       UnitAttr:$ordered);
  let results = (outs Tornado_Accumulator:$accumulator);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = "$name $identity $combiner attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::Type> getStateTypes();
    ::llvm::SmallVector<::mlir::Value> buildIdentity(::mlir::OpBuilder &builder);
    /// Inlines the combiner at the builder's position.
    ::llvm::SmallVector<::mlir::Value> buildCombine(::mlir::OpBuilder &builder,
        ::mlir::ValueRange earlier, ::mlir::ValueRange later);
  }];
}

def Tornado_ContributeOp : Tornado_Op<"contribute"> {
  let summary = "combines an iteration's share into an accumulator";
  let description = [{
    ```mlir
    tornado.contribute %sum(%product) : f32
    ```
  }];
  let arguments = (ins Arg<Tornado_Accumulator, "", [MemWrite]>:$accumulator,
                       Variadic<AnyType>:$values);
  let assemblyFormat = "$accumulator `(` $values `)` attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def Tornado_ScanOp : Tornado_Op<"scan", [AllTypesMatch<["share", "before"]>]> {
  let summary = "the shares of all earlier iterations, combined";
  let description = [{
    A nest's scans stand together in its own block, after no other effect.

    ```mlir
    %before = tornado.scan %sum(%element) : i32
    ```
  }];
  let arguments = (ins Arg<Tornado_Accumulator, "", [MemWrite]>:$accumulator,
                       AnyType:$share);
  let results = (outs AnyType:$before);
  let assemblyFormat = "$accumulator `(` $share `)` attr-dict `:` type($share)";
}

def Tornado_RunningOp : Tornado_Op<"running",
    [AllTypesMatch<["initial", "keeps", "factor", "term", "value"]>,
     MemoryEffects<[MemWrite]>]> {
  let summary = "what a value is when an iteration starts";
  let description = [{
    Each iteration turns `s` into `factor * s kind term`, or into `term` if
    `keeps` is zero, and then takes the remainder by any `modulus`. A
    `tornado.advance` gives what the user's own code makes of it.

    ```mlir
    %s = tornado.running addf from %initial by %keeps, %factor, %term : f32
    ```
  }];
  let arguments = (ins Tornado_Operator:$kind, AnyType:$initial, AnyType:$keeps,
                       AnyType:$factor, AnyType:$term, Optional<I64>:$modulus);
  let results = (outs AnyType:$value);
  let assemblyFormat = [{
    $kind `from` $initial `by` $keeps `,` $factor `,` $term
    (`modulo` $modulus^)? attr-dict `:` type($value)
  }];
}

def Tornado_AdvanceOp : Tornado_Op<"advance",
    [AllTypesMatch<["value", "next"]>, MemoryEffects<[MemWrite]>]> {
  let summary = "what a running value is when an iteration ends";
  let description = [{
    ```mlir
    tornado.advance %s to %next : f32
    ```
  }];
  let arguments = (ins AnyType:$value, AnyType:$next);
  let assemblyFormat = "$value `to` $next attr-dict `:` type($value)";
}

def Tornado_ResultOp : Tornado_Op<"result"> {
  let summary = "all contributions combined, in the host code after the nest";
  let description = [{
    ```mlir
    %total = tornado.result %sum : f32
    ```
  }];
  let arguments = (ins Arg<Tornado_Accumulator, "", [MemRead]>:$accumulator);
  let results = (outs Variadic<AnyType>:$values);
  let assemblyFormat = "$accumulator attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def Tornado_RelayOp : Tornado_Op<"relay", [MemoryEffects<[MemWrite]>]> {
  let summary = "after the nest, stores the token of results left on a device";
  let description = [{
    It stores 0 if the stub has got them. So it does if the function has more
    than `slots` words of results, as a fused one may.

    ```mlir
    tornado.relay 1 to %address
    ```
  }];
  let arguments = (ins I64:$address, I32Attr:$slots);
  let assemblyFormat = "$slots `to` $address attr-dict";
}

def Tornado_RelayedOp : Tornado_Op<"relayed",
    [Pure, AllTypesMatch<["identity", "value"]>]> {
  let summary = "a word of an earlier loop's results, or `identity` for token 0";
  let description = [{
    It stands in the host code, but each kernel repeats it and all that depends
    on it.

    ```mlir
    %sum = tornado.relayed %token[0] or %zero : f32
    ```
  }];
  let arguments = (ins I64:$token, I32Attr:$slot, AnyType:$identity);
  let results = (outs AnyType:$value);
  let assemblyFormat =
      "$token `[` $slot `]` `or` $identity attr-dict `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Loop bodies
//===----------------------------------------------------------------------===//

def Tornado_UndefinedOp : Tornado_Op<"undefined", [Pure]> {
  let summary = "a value that no execution depends on";
  let description = [{
    ```mlir
    %unused = tornado.undefined : f32
    ```
  }];
  let results = (outs AnyType:$value);
  let assemblyFormat = "attr-dict `:` type($value)";
}

def Tornado_LibmOp : Tornado_Op<"libm", [Pure]> {
  let summary = "a function of the C maths library, without errno";
  let description = [{
    ```mlir
    %y = tornado.libm "exp"(%x) : (f32) -> f32
    ```
  }];
  let arguments = (ins StrAttr:$function, Variadic<AnyType>:$arguments);
  let results = (outs AnyType:$value);
  let assemblyFormat = [{
    $function `(` $arguments `)` attr-dict
    `:` functional-type($arguments, $value)
  }];
  let hasVerifier = 1;
}

def Tornado_DotOp : Tornado_Op<"dot", [Pure]> {
  let summary = "adds to a sum the products of the four bytes of two words";
  let description = [{
    The sum wraps around. A word's bytes have a sign only if it says so.

    ```mlir
    %next = tornado.dot %sum, %nibbles, %levels {rightHasSign}
    ```
  }];
  let arguments = (ins I32:$sum, I32:$left, I32:$right, UnitAttr:$leftHasSign,
                       UnitAttr:$rightHasSign);
  let results = (outs I32:$value);
  let assemblyFormat = "$sum `,` $left `,` $right attr-dict";
}

def Tornado_TrapOp : Tornado_Op<"trap", [MemoryEffects<[MemWrite]>]> {
  let summary = "abandons the iteration, with the abi::Ending that follows";
  let description = [{
    The trap of the lowest iteration decides how, and with which status. One
    in the host code after a nest stops it at once.

    ```mlir
    tornado.trap exit(%status) "exit() was called"
    ```
  }];
  let arguments = (ins Tornado_Ending:$ending, I32:$status, StrAttr:$message);
  let assemblyFormat = "$ending `(` $status `)` $message attr-dict";
}

def Tornado_PrintOp : Tornado_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "a call of printf, which the host makes after the nest";
  let description = [{
    ```mlir
    tornado.print "%d\0A"(%i) : (i32)
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<AnyType>:$arguments,
                       UnitAttr:$toStderr);
  let assemblyFormat =
      "$format `(` $arguments `)` attr-dict `:` `(` type($arguments) `)`";
}

def Tornado_NoteOp : Tornado_Op<"note", [MemoryEffects<[MemWrite]>]> {
  let summary = "in an inspector, reports that an access would happen";
  let description = [{
    With `last`, it gives the ends of what a loop's steps touch. The note in that
    loop is then `summed`, and matters only to the check for collisions. In a
    variant, it tests an access against its window.

    ```mlir
    tornado.note 3, %x[%offset]
    ```
  }];
  let arguments = (ins I32Attr:$access, Tornado_GlobalBuffer:$buffer,
                       I64:$offset, Optional<I64>:$last, UnitAttr:$summed);
  let assemblyFormat =
      "$access `,` $buffer `[` $offset (`to` $last^)? `]` attr-dict";
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Tornado_GridOp : Tornado_Op<"grid", [Pure]> {
  let summary = "a work-item's place in the grid, along one axis";
  let description = [{
    ```mlir
    %lane = tornado.grid local_id 0
    ```
  }];
  let arguments = (ins Tornado_GridQuery:$query,
                       ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>:$axis);
  let results = (outs I64:$value);
  let assemblyFormat = "$query $axis attr-dict";
}

def Tornado_BarrierOp : Tornado_Op<"barrier"> {
  let summary = "waits for the work-group, and orders its local memory";
  let description = [{
    With `global` it orders the group's accesses of global memory too.
  }];
  let arguments = (ins UnitAttr:$global);
  let assemblyFormat = "attr-dict";
}

def Tornado_WarpLevelsOp : Tornado_Op<"warp_levels", [Pure]> {
  let summary = "log2 of the number of work-items that a shuffle spans";
  let description = [{
    It is zero on a device with no shuffles.

    ```mlir
    %levels = tornado.warp_levels
    ```
  }];
  let results = (outs I64:$levels);
  let assemblyFormat = "attr-dict";
}

def Tornado_ShuffleOp : Tornado_Op<"shuffle"> {
  let summary = "the value of the work-item whose number differs in one bit";
  let description = [{
    Every work-item of the group must reach it.

    ```mlir
    %other = tornado.shuffle %own, %bit
    ```
  }];
  let arguments = (ins I32:$value, I32:$distance);
  let results = (outs I32:$other);
  let assemblyFormat = "$value `,` $distance attr-dict";
}

def Tornado_LaneOp : Tornado_Op<"lane"> {
  let summary = "the value of one of the 32 work-items of a sub-group";
  let description = [{
    In a kernel, the whole sub-group must reach it, on a device with shuffles.

    ```mlir
    %other = tornado.lane %own, %number
    ```
  }];
  let arguments = (ins I32:$value, I32:$number);
  let results = (outs I32:$other);
  let assemblyFormat = "$value `,` $number attr-dict";
}

def Tornado_BallotOp : Tornado_Op<"ballot"> {
  let summary = "a bit for each work-item of a sub-group whose vote is true";
  let description = [{
    The rules of `tornado.lane` apply.

    ```mlir
    %votes = tornado.ballot %isOdd
    ```
  }];
  let arguments = (ins I1:$vote);
  let results = (outs I32:$votes);
  let assemblyFormat = "$vote attr-dict";
}

def Tornado_ScopeOp : Tornado_Op<"scope", [SingleBlock, NoTerminator]> {
  let summary = "code that `tornado.leave` can jump out of";
  let description = [{
    A work-item that traps must still reach the barriers that follow.

    ```mlir
    tornado.scope {
      scf.if %failed { tornado.leave }
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict";
}

def Tornado_LeaveOp : Tornado_Op<"leave", [MemoryEffects<[MemWrite]>]> {
  let summary = "continues after the enclosing `tornado.scope`";
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

include "tornado/Dialect/ScheduleOps.td"

#endif // TORNADO_OPS_TD
