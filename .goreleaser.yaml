# scripts/package builds all this into dist/.
version: 2
project_name: berth

before:
  hooks:
    - mkdir -p .tools/man
    - sh -c 'go run ./internal/manpage "$0" "$1" > .tools/man/berth.1' "{{ .Version }}" "{{ .CommitDate }}"
    - gzip --best --no-name --keep --force .tools/man/berth.1

builds:
  - targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - apps/manifest/format.md
      - { src: .tools/man/berth.1, dst: man, strip_parent: true }
      - { src: cli/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    # The format demands an address. This one is reserved never to exist.
    maintainer: The berth authors <berth@example.invalid>
    homepage: https://github.com/berth/berth
    section: devel
    priority: optional
    description: |-
      run each git worktree's stack on ports that never collide
      berth starts a project's processes, containers and desktop apps once for
      each git worktree. It offers the same commands to coding agents, as MCP
      tools and REST routes.
    mtime: "{{ .CommitDate }}"
    dependencies: ["git (>= 1:2.38)"]
    recommends: [ca-certificates, openssh-client, xdg-utils]
    suggests: [bash-completion, docker.io | docker-ce, xvfb, dbus, at-spi2-core, gnome-keyring]
    umask: 0o022
    contents:
      - { src: cli/completions/berth.bash, dst: /usr/share/bash-completion/completions/berth }
      - { src: cli/completions/berth.zsh, dst: /usr/share/zsh/vendor-completions/_berth }
      - { src: cli/completions/berth.fish, dst: /usr/share/fish/vendor_completions.d/berth.fish }
      - { src: .tools/man/berth.1.gz, dst: /usr/share/man/man1/berth.1.gz }
      - { src: LICENSE, dst: /usr/share/doc/berth/copyright }
      - { src: README.md, dst: /usr/share/doc/berth/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/berth/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/berth/docs, type: tree }
      - { src: apps/manifest/format.md, dst: /usr/share/doc/berth/apps/manifest/format.md }
    deb:
      lintian_overrides: [statically-linked-binary]

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .CommitTimestamp }}+{{ .ShortCommit }}"

changelog:
  disable: true

# Named here, so that a clone with any remote, or none, can be packaged.
release:
  github: { owner: berth, name: berth }
