# What the scripts share. They source it from the root of the repository.

export PIP_DISABLE_PIP_VERSION_CHECK=1

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# find_python VERSION: prints the path of that Python, from PATH, pyenv, a manylinux image or uv.
find_python() {
  local candidate
  for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python \
    "/opt/python/cp${1/./}-cp${1/./}/bin/python" "$(uv python find --system "$1" 2> /dev/null)"; do
    "$candidate" -c 'import sys; print(sys.executable)' 2> /dev/null && return
  done
  return 1
}

# Puts the build's requirements in build/tools, once, and sets $tools to the folder of their packages.
# They are pure Python or stand alone, so one copy serves every Python.
install_build_tools() {
  local venv=$PWD/build/tools wanted requirements
  wanted=$(sed '/^build-backend/q' pyproject.toml)
  if [[ $(cat "$venv/ready" 2> /dev/null) != "$wanted" ]]; then
    python3 -m venv --clear "$venv"
    # The last three are what scikit-build-core needs on Python 3.10.
    "$venv/bin/pip" install -q build cmake ninja exceptiongroup tomli typing-extensions
    mapfile -t requirements < <("$venv/bin/python" -c \
      'import build; print(*build.ProjectBuilder(".").build_system_requires, sep="\n")')
    "$venv/bin/pip" install -q --no-compile "${requirements[@]}"
    echo "$wanted" > "$venv/ready"
  fi
  tools=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
}

# build_wheel PYTHON FOLDER OBJECTS [OPTION ...]: leaves one wheel in FOLDER.
# The objects stay in build/OBJECTS, so that for another Python only the bindings are compiled again.
build_wheel() {
  local python=$1 folder=$2 objects=$PWD/build/$3
  shift 3
  install_build_tools
  rm -rf "$folder" "$objects/CMakeCache.txt" # CMake must forget the last Python.
  mkdir -p "$objects"
  echo "Building a wheel for $("$python" --version) in ${objects#"$PWD"/}"
  PATH=$PWD/build/tools/bin:$PATH PYTHONPATH=$tools \
    CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-$(command -v ccache)} \
    "$python" -S -m build --wheel --no-isolation --skip-dependency-check --outdir "$folder" \
    -Cbuild-dir="$objects" "$@" . &> "$objects/log" || {
    cat "$objects/log" >&2
    return 1
  }
}

# install_wheel VENV FOLDER: replaces the package, even with one of the same version.
install_wheel() {
  "$1/bin/pip" install -q --no-deps --force-reinstall "$2"/*.whl
}
