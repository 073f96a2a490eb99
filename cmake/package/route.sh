#!/bin/sh
# The compiler launcher of a target that has tornado_target_sources:
#
#   route.sh TORNADO-CC COUNT [MARK [OPTION...]]... -- COMMAND...
#
# Runs COMMAND. If that defines one of the marks, tornado-cc with the mark's
# options takes the place of the compiler, which follows COUNT words of another
# launcher.
set -eu
tornado=$1 count=$2
shift 2

defines() {
  mark=$1
  shift
  for each; do
    case $each in
      "-D$mark") return ;;
      @*) grep -qsw -e "-D$mark" "${each#@}" && return ;;
    esac
  done
  return 1
}

options='' chosen='' collects=''
while [ "$1" != -- ]; do
  case $1 in
    TORNADO_ROUTE_*)
      collects=''
      if [ -z "$chosen" ] && defines "$@"; then chosen=yes collects=yes; fi ;;
    *) [ -z "$collects" ] || options="$options $1" ;;
  esac
  shift
done
shift
[ -n "$chosen" ] || exec "$@"

# The flags were chosen for g++, whose linker cannot read LLVM's bitcode.
set -f
for word; do
  shift
  if [ "$count" -eq 0 ]; then
    # shellcheck disable=SC2086
    set -- "$@" "$tornado" $options -Wno-unknown-warning-option \
      -Wno-ignored-optimization-argument -Wno-unused-command-line-argument
  else
    case $word in
      -flto | -flto[=-]* | -f*fat-lto-objects | -fuse-linker-plugin) ;;
      *) set -- "$@" "$word" ;;
    esac
  fi
  count=$((count - 1))
done
exec "$@"
