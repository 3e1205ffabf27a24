# shellcheck shell=bash
# What the scripts share: finding the tools, and installing those that are missing.
set -euo pipefail

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bobbin

# Debian's Go is too old for go.mod. This one is fetched where none is new enough.
go_version=1.26.8
go_sha256_amd64=30c2b1bf7dcc88d3eb0a1364e47ddd9128edb3110a30e8a0ef61cd5856b31de7
go_sha256_arm64=02b36b6787b3ac767668f630e2998df45a3b1f9ffee08d1bf3ef6487cd658d99

step() { printf '\n==> %s\n' "$*"; }
die() { echo "$*" >&2 && exit 1; }

# want PACKAGES COMMAND... notes Debian's packages as missing if the command fails.
missing=
want() { "${@:2}" >/dev/null 2>&1 || missing+=" $1"; }

install_missing() {
	[[ $missing ]] || return 0
	command -v apt-get >/dev/null || die "Install these, which have Debian's names here, and run this again:$missing"
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "There is no sudo, so run this as root first: apt-get update && apt-get install$missing"
		apt=(sudo "${apt[@]}")
	fi
	step "Installing$missing"
	"${apt[@]}" update
	# shellcheck disable=SC2086 # a list of packages
	"${apt[@]}" install -y --no-install-recommends $missing >/dev/null
	missing=
}

at_least() { printf '%s\n' "$1" "$2" | sort --check=quiet --version-sort; }

has_jdk() { [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1) =~ javac\ ([0-9]+) ]] && at_least 17 "${BASH_REMATCH[1]}"; }

has_go() { [[ $(GOTOOLCHAIN=local go version 2>&1) =~ ^go\ version\ go([0-9.]+) ]] && at_least "$(sed -n 's/^go //p' "$root/go.mod")" "${BASH_REMATCH[1]}"; }

has_node() { [[ $(node --version 2>&1) =~ ^v([0-9.]+) ]] && at_least 18.18 "${BASH_REMATCH[1]}"; }

has_chromium() { command -v chromium || command -v chromium-browser || command -v google-chrome; }

# need_java also installs whatever else is wanted by then.
need_java() {
	[[ -z ${JAVA_HOME:-} ]] || has_jdk || die "JAVA_HOME is $JAVA_HOME, which is no JDK 17 or later: correct it, or unset it"
	want default-jdk-headless has_jdk
	want maven command -v mvn
	install_missing
	has_jdk || die "Hadoop needs a JDK 17 or later: install one, and name it in JAVA_HOME"
}

need_go() {
	has_go && return
	local dir=$cache/go$go_version
	[[ -d $dir ]] || fetch_go "$dir"
	unset GOROOT
	export PATH=$dir/bin:$PATH
}

# fetch_go DIR unpacks the official toolchain from the module proxy, as the go command does.
fetch_go() (
	case $(uname -sm) in
	'Linux x86_64') arch=amd64 sha256=$go_sha256_amd64 ;;
	'Linux aarch64') arch=arm64 sha256=$go_sha256_arm64 ;;
	*) die "Install Go $go_version or later, and run this again" ;;
	esac
	want 'curl ca-certificates' command -v curl
	want unzip command -v unzip
	install_missing

	step "Fetching Go $go_version into $1"
	proxy=${GOPROXY:-https://proxy.golang.org} && proxy=${proxy%%[,|]*}
	[[ $proxy == *://* ]] || die "GOPROXY does not begin with a proxy: name one there, or install Go $go_version or later"
	version=v0.0.1-go$go_version.linux-$arch
	mkdir -p "$cache" && tmp=$(mktemp -d "$1.XXXXXX")
	trap 'rm -rf "$tmp"' EXIT
	curl -fsSL --retry 3 -o "$tmp/go.zip" "${proxy%/}/golang.org/toolchain/@v/$version.zip" ||
		die "Cannot fetch Go: name a module proxy that has it in GOPROXY, or install Go $go_version or later"
	[[ $(sha256sum <"$tmp/go.zip") == "$sha256 "* ]] || die "The proxy's Go $go_version is not the official one: name another proxy in GOPROXY"
	unzip -q "$tmp/go.zip" -d "$tmp"

	# A module's zip can hold neither modes nor an inner go.mod.
	cd "$tmp/golang.org/toolchain@$version" || exit
	chmod -R +x bin pkg/tool
	find . -name _go.mod | while read -r file; do cp "$file" "${file%_go.mod}go.mod"; done
	mv -T "$PWD" "$1" || [[ -d $1 ]] # another run may have been faster
)
