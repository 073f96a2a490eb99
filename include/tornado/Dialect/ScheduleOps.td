// The operations that say how a nest runs. TornadoOps.td includes this.

class Tornado_BlockOp<string mnemonic, list<Trait> traits = []>
    : Tornado_Op<mnemonic, [SingleBlock, NoTerminator] # traits> {
  let regions = (region SizedRegion<1>:$region);
}

//===----------------------------------------------------------------------===//
// Variants
//===----------------------------------------------------------------------===//

def Tornado_QueryOp : Tornado_Op<"query", [Pure]> {
  let summary = "a fact about the launch or the device; see abi::Query";
  let description = [{
    ```mlir
    %rows = tornado.query count 0
    %bytes = tornado.query span_bytes 0 of %bins
    ```
  }];
  let arguments = (ins Tornado_Query:$query, I32Attr:$index,
                       Optional<Tornado_GlobalBuffer>:$base);
  let results = (outs I64:$value);
  let assemblyFormat = "$query $index (`of` $base^)? attr-dict";
}

def Tornado_VariantOp : Tornado_BlockOp<"variant"> {
  let summary = "another way to do what the function's nest does";
  let description = [{
    It holds its assumptions, and then loops, nests or stages, which run in
    turn. Once it has stages it is for one kind of device.

    ```mlir
    tornado.variant "fused" {
      tornado.assume %apart, "its arrays do not overlap"
      tornado.nest (%n, %n) { ... }
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, UnitAttr:$cpu);
  let assemblyFormat = "$name $region attr-dict";
}

def Tornado_AssumeOp : Tornado_Op<"assume",
    [MemoryEffects<[MemWrite]>, HasParent<"VariantOp">]> {
  let summary = "what the launch checks before it takes a variant";
  let arguments = (ins I1:$condition, StrAttr:$text);
  let assemblyFormat = "$condition `,` $text attr-dict";
}

def Tornado_StageOp : Tornado_BlockOp<"stage", [HasParent<"VariantOp">]> {
  let summary = "schedules of one nest, of which a launch takes the cheapest";
  let assemblyFormat = "$region attr-dict";
}

def Tornado_ScheduleOp : Tornado_BlockOp<"schedule", [HasParent<"StageOp">]> {
  let summary = "a nest, and the transformations that make it a kernel";
  let description = [{
    `plan` is a tornado::Plan. `factors` are those of its sizes that the launch
    chooses. Later the region holds kernels, and then their dispatches.

    ```mlir
    tornado.schedule "tiled" if %fits cost %cycles
        plan {axes = array<i32: 1, 0>, depth = 8 : i32, ...} {
      tornado.nest (%n, %n) { ... }
    } {description = "tiles of 128 x 128"}
    ```
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$description, I1:$condition,
                       I64:$cost, Variadic<I64>:$factors, DictionaryAttr:$plan,
                       UnitAttr:$takesGrid);
  let assemblyFormat = [{
    $name `if` $condition `cost` $cost (`factors` `(` $factors^ `)`)?
    `plan` $plan $region attr-dict
  }];
  let hasVerifier = 1;
}

def Tornado_SiteOp : Tornado_Op<"site", [MemoryEffects<[MemWrite]>]> {
  let summary = "says which of the source's traps or prints comes next";
  let description = [{
    `iteration` is its place in the sequential order.

    ```mlir
    tornado.site 0 in %iteration
    ```
  }];
  let arguments = (ins I32Attr:$number, I64:$iteration);
  let assemblyFormat = "$number `in` $iteration attr-dict";
}

//===----------------------------------------------------------------------===//
// The tile form
//===----------------------------------------------------------------------===//

def Tornado_KernelOp : Tornado_BlockOp<"kernel", [AutomaticAllocationScope]> {
  let summary = "one launch, with the values around it as its arguments";
  let description = [{
    The operands and attributes are those of abi::Launch.

    ```mlir
    tornado.kernel "tiled" items(%x) upto %groups { ... } {groupSize = 256 : i32, ...}
    ```
  }];
  let arguments = (ins StrAttr:$name, Variadic<I64>:$items, I64:$maxGroups,
                       I32Attr:$groupSize, DenseI32ArrayAttr:$dimensions,
                       UnitAttr:$fixed, UnitAttr:$combines);
  let assemblyFormat =
      "$name `items` `(` $items `)` `upto` $maxGroups $region attr-dict";
}

def Tornado_TilesOp : Tornado_BlockOp<"tiles", [AttrSizedOperandSegments]> {
  let summary = "a loop over tiles, the fastest counter first";
  let description = [{
    Adjacent `threads`, `groups`, or `members` of each group take adjacent
    tiles. With `chunks`, a thread takes at least `chunk` tiles in a row.

    ```mlir
    tornado.tiles groups (%count) { ^bb0(%tile: i64): ... }
    ```
  }];
  let arguments = (ins Tornado_Owner:$owner, Variadic<I64>:$counts,
                       Optional<I64>:$chunk);
  let assemblyFormat =
      "$owner ` ` `(` $counts `)` (`by` $chunk^)? $region attr-dict";
}

def Tornado_ForallOp : Tornado_BlockOp<"forall"> {
  let summary = "the points of a tile, which a layout gives to threads";
  let description = [{
    The arguments are x, y, and the point's number among its thread's. Two
    loops with one layout therefore share a private array indexed by that.
    `limits` are empty, or the ends of x and y and perhaps the start of x.

    ```mlir
    tornado.forall interleaved (%width, %height) layout {tile = ...} {
    ^bb0(%x: i32, %y: i32, %element: i32):
      ...
    }
    ```
  }];
  let arguments = (ins Tornado_Order:$order, Variadic<I32>:$limits,
                       DictionaryAttr:$layout);
  let assemblyFormat =
      "$order ` ` `(` $limits `)` `layout` $layout $region attr-dict";
  let hasVerifier = 1;
}

def Tornado_EdgeOp : Tornado_Op<"edge",
    [Pure, AllTypesMatch<["interior", "anywhere", "value"]>]> {
  let summary = "a value, and a simpler one that equals it in whole rounds";
  let description = [{
    ```mlir
    %steps = tornado.edge %depth, %left : i32
    ```
  }];
  let arguments = (ins AnyType:$interior, AnyType:$anywhere);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$interior `,` $anywhere attr-dict `:` type($value)";
}

def Tornado_ButterflyOp : Tornado_BlockOp<"butterfly"> {
  let summary = "lets the threads of a group combine their private variables";
  let description = [{
    For each level from `first` up to `last`, the region gets what the variables
    hold in the thread whose number differs in that bit, and whether that is the
    lower number. The whole group must take part.

    ```mlir
    tornado.butterfly %first to %last (%sum : !tornado.buffer<private>) {
    ^bb0(%other: f32, %isLower: i1):
      ...
    }
    ```
  }];
  let arguments = (ins I32:$first, I32:$last, Variadic<Tornado_Buffer>:$variables);
  let assemblyFormat = [{
    $first `to` $last `(` $variables `:` type($variables) `)` $region attr-dict
  }];
}

def Tornado_CopyOp : Tornado_Op<"copy"> {
  let summary = "the whole group starts to copy a block into its memory";
  let description = [{
    The block is aligned to 16 bytes, and has a whole number of such pieces for
    each thread.

    ```mlir
    tornado.copy %packed[%from] to %ring[%to] bytes 8192 : <local>
    ```
  }];
  let arguments = (ins Arg<Tornado_GlobalBuffer, "", [MemRead]>:$source,
                       I64:$from, Arg<Tornado_Buffer, "", [MemWrite]>:$target,
                       I64:$to, I64Attr:$bytes);
  let assemblyFormat = [{
    $source `[` $from `]` `to` $target `[` $to `]` `bytes` $bytes attr-dict `:`
    type($target)
  }];
  let extraClassDeclaration = [{
    /// In a kernel's function: one thread's pieces, as pairs of offsets. They
    /// are computed just before the operation.
    llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> buildPieces();
  }];
}

def Tornado_CommitCopiesOp : Tornado_Op<"commit_copies"> {
  let summary = "ends a batch of copies, which may be empty";
  let assemblyFormat = "attr-dict";
}

def Tornado_AwaitCopiesOp : Tornado_Op<"await_copies"> {
  let summary = "a barrier, after which the batch before the latest has arrived";
  let description = [{
    So many batches may be pending, up to 6. Each batch that is not empty must be
    awaited in this way.

    ```mlir
    tornado.await_copies 2
    ```
  }];
  let arguments = (ins I32Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Tornado_MmaOp : Tornado_BlockOp<"mma"> {
  let summary = "adds the product of two boxes to the sums of a tile's points";
  let description = [{
    The boxes have `depth` steps, in the order of a tornado::Packing. The whole
    group must take part. It may go on until the next `tornado.mma` has started,
    or until `tornado.await_sums`. The region does the same with no tensor cores.

    ```mlir
    tornado.mma %sums += %ring[%columns] f16 by [%rows] f16 depth 64 layout {...} {
      scf.for %k = ... { tornado.forall ... }
    } : <private>, <local>
    ```
  }];
  let arguments = (ins Tornado_Buffer:$sums, Tornado_Buffer:$boxes,
                       I64:$columns, I64:$rows, Tornado_Format:$columnFormat,
                       Tornado_Format:$rowFormat, I32Attr:$depth,
                       DictionaryAttr:$layout);
  let assemblyFormat = [{
    $sums `+` `` `=` $boxes `[` $columns `]` $columnFormat `by` ` ` `[` $rows `]`
    $rowFormat `depth` $depth `layout` $layout $region attr-dict
    `:` type($sums) `,` type($boxes)
  }];
}

def Tornado_AwaitSumsOp : Tornado_Op<"await_sums"> {
  let summary = "waits for the last `tornado.mma`";
  let description = [{
    ```mlir
    tornado.await_sums %sums : <private>
    ```
  }];
  let arguments = (ins Tornado_Buffer:$sums);
  let assemblyFormat = "$sums attr-dict `:` type($sums)";
}

def Tornado_PublishOp : Tornado_Op<"publish"> {
  let summary = "stores the group's contributions as a record of a buffer";
  let description = [{
    ```mlir
    tornado.publish %partials
    ```
  }];
  let arguments = (ins Arg<Tornado_GlobalBuffer, "", [MemWrite]>:$buffer);
  let assemblyFormat = "$buffer attr-dict";
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

def Tornado_ServiceOp : Tornado_Op<"service", [Pure]> {
  let summary = "a kernel's argument that the runtime provides";
  let description = [{
    ```mlir
    %log = tornado.service log : !tornado.buffer<global>
    ```
  }];
  let arguments = (ins Tornado_Service:$service);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$service attr-dict `:` type($value)";
}

def Tornado_DispatchOp : Tornado_Op<"dispatch", [AttrSizedOperandSegments]> {
  let summary = "a `tornado.kernel` whose body has become a function";
  let description = [{
    `flags` has the abi::LaunchFlag bits.

    ```mlir
    tornado.dispatch "saxpy" items(%x) upto %groups (%n : i64) {...}
    ```
  }];
  let arguments = (ins StrAttr:$kernel, Variadic<I64>:$items, I64:$maxGroups,
                       Variadic<AnyType>:$arguments, I32Attr:$groupSize,
                       DenseI32ArrayAttr:$dimensions, I32Attr:$flags);
  let assemblyFormat = [{
    $kernel `items` `(` $items `)` `upto` $maxGroups
    `(` $arguments `:` type($arguments) `)` attr-dict
  }];
}
