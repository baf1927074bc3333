version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - forbidigo
  settings:
    errcheck:
      # Cleanup runs after an error or a commit, when nothing is left to report.
      exclude-functions:
        - (*github.com/google/renameio/v2.PendingFile).Cleanup
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|os\.Stdout|os\.Stderr)$
          msg: only cmd/ prints
    # Imports go down only; docs/architecture.md shows the floors.
    depguard:
      rules:
        floor-4:
          files: ["**/convert/*.go", "**/internal/{stats,verify,preview,join,mix}/*.go"]
          deny:
            - { pkg: fmriprep-go/cmd, desc: a higher floor }
        floor-3:
          files: ["**/internal/{plan,transform,shard}/*.go"]
          deny:
            - { pkg: fmriprep-go/internal/plan, desc: stages never import each other }
            - { pkg: fmriprep-go/internal/transform, desc: stages never import each other }
            - { pkg: fmriprep-go/internal/shard, desc: stages never import each other }
            - { pkg: fmriprep-go/internal/series, desc: a higher floor }
        below-4:
          files: ["$all", "!**/{cmd,convert,scripts}/**", "!**/internal/{stats,verify,preview,join,mix}/**", "!**/main*.go", "!$test"]
          deny:
            - { pkg: fmriprep-go/cmd, desc: a higher floor }
            - { pkg: fmriprep-go/convert, desc: a higher floor }
            - { pkg: fmriprep-go/internal/stats, desc: a higher floor }
            - { pkg: fmriprep-go/internal/verify, desc: a higher floor }
            - { pkg: fmriprep-go/internal/preview, desc: a higher floor }
            - { pkg: fmriprep-go/internal/join, desc: a higher floor }
            - { pkg: fmriprep-go/internal/mix, desc: a higher floor }
        below-3:
          files: ["**/{clips,events,mask,tfrecord}/*.go", "**/internal/{dataset,tcir,field,npy,wds,hdf5,table,fetch,kernel,picture,prose,job,slurm}/*.go"]
          deny:
            - { pkg: fmriprep-go/internal/plan, desc: a higher floor }
            - { pkg: fmriprep-go/internal/transform, desc: a higher floor }
            - { pkg: fmriprep-go/internal/shard, desc: a higher floor }
            - { pkg: fmriprep-go/internal/series, desc: a higher floor }
        below-2:
          files: ["**/{clips,events,mask,tfrecord}/*.go", "**/internal/{field,npy,wds,hdf5,table,fetch,kernel,picture,prose,job,slurm}/*.go"]
          deny:
            - { pkg: fmriprep-go/internal/dataset, desc: a higher floor }
            - { pkg: fmriprep-go/internal/tcir, desc: a higher floor }
        floor-0:
          files: ["**/tfrecord/*.go", "**/internal/{field,npy,wds,hdf5,table,fetch,kernel,picture,prose,job,slurm}/*.go"]
          deny:
            - { pkg: fmriprep-go/clips, desc: a higher floor }
            - { pkg: fmriprep-go/events, desc: a higher floor }
            - { pkg: fmriprep-go/mask, desc: a higher floor }
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^(cmd/|scripts/|main)|_test\.go$
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
