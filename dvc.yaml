# The stage graph, written once. docs/pipeline.md describes it, and params.yaml holds every value.
# `make deps` rewrites the code dependencies from what each stage imports.
# pipeline/study_graph.py adds the opt-in stages of `make repro STUDY=...`,
# and pipeline/window/graph.py holds the graph of the window profiles.

# These values are the demo's, so a bare `dvc repro` runs it. `make repro PROFILE=name` replaces them, in memory.
vars:
  - profiles: [demo]
    library_listing: pipeline/not-given.txt # the listing of PORTRAITS, ENVIRONMENTS and BACKGROUNDS
    captures_listing: pipeline/not-given.txt # the listing of CAPTURES
    start_from: pipeline/not-given.txt # the file that train.start_from names
    locator_from: er2net/weights # or the portraits, in a profile that trains its own locator
    locator: pipeline/not-given.txt # or the locator, in a profile that takes captures: rendered pairs list their points

# `rerun` outputs are quick to make, or stand for a change outside DVC, so its run cache never restores them.
# `exec` leaves no shell between DVC and a stage: some shells would not pass a signal on.
stages:
  portraits:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run portraits ${item}
      params:
        - ${item}.portraits
      deps:
        - ${library_listing}
        - sources/backgrounds.csv
        - sources/environments.csv
        - sources/portraits.csv
        - er2net/captures/layout.py
        - er2net/data/folders.py
        - er2net/data/given.py
        - er2net/data/heads.py
        - er2net/data/library_writer.py
        - er2net/data/portraits.py
        - er2net/data/sources.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/demo
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/locator/__init__.py
        - er2net/locator/finder.py
        - er2net/locator/inspector.py
        - er2net/locator/looks.py
        - er2net/locator/pyramid.py
        - er2net/locator/scout.py
        - er2net/render
        - er2net/runtime.py
        - er2net/section.py
        - er2net/view.py
        - pipeline/portraits.py
        - pipeline/stage.py
      outs:
        - work/${item}/portraits: &rerun {persist: true}

  synthesize:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run synthesize ${item}
      params:
        - ${item}.synthesize
        - ${item}.render
      deps:
        - work/${item}/portraits
        - er2net/data/heads.py
        - er2net/data/portraits.py
        - er2net/data/settings.py
        - er2net/data/splits.py
        - er2net/data/synthesis.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/render
        - er2net/section.py
        - er2net/view.py
        - pipeline/stage.py
        - pipeline/synthesize.py
      outs:
        - work/${item}/synthesize: *rerun

  train_locator:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run train_locator ${item}
      params:
        - ${item}.train_locator
      deps:
        - ${locator_from}
        - er2net/data/portraits.py
        - er2net/errors.py
        - er2net/export.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/locator/clutter.py
        - er2net/locator/inspector.py
        - er2net/locator/looks.py
        - er2net/locator/mining.py
        - er2net/locator/networks.py
        - er2net/locator/pool.py
        - er2net/locator/pyramid.py
        - er2net/locator/scenes.py
        - er2net/locator/scout.py
        - er2net/locator/settings.py
        - er2net/locator/spoil.py
        - er2net/locator/tasks.py
        - er2net/locator/training.py
        - er2net/render
        - er2net/runtime.py
        - er2net/section.py
        - er2net/training/checkpoint.py
        - er2net/training/loop.py
        - er2net/training/meter.py
        - er2net/training/optimizers.py
        - er2net/training/ranks.py
        - er2net/training/schedule.py
        - er2net/training/workers.py
        - er2net/view.py
        - pipeline/stage.py
        - pipeline/train_locator.py
      outs:
        - work/${item}/train_locator

  validate:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run validate ${item}
      params:
        - ${item}.validate
      deps:
        - ${captures_listing}
        - work/${item}/synthesize
        - er2net/captures/align.py
        - er2net/captures/cache.py
        - er2net/captures/changes.py
        - er2net/captures/colour.py
        - er2net/captures/intake.py
        - er2net/captures/layout.py
        - er2net/captures/listing.py
        - er2net/captures/manifest.py
        - er2net/captures/measure.py
        - er2net/captures/photos.py
        - er2net/captures/settings.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/model_address.py
        - er2net/section.py
        - er2net/store_move.py
        - er2net/view.py
        - pipeline/erased.py
        - pipeline/expectations.py
        - pipeline/given.py
        - pipeline/records.py
        - pipeline/settings.py
        - pipeline/stage.py
        - pipeline/validate.py
      outs:
        - work/${item}/validate: *rerun

  landmarks:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run landmarks ${item}
      params:
        - ${item}.landmarks
      deps:
        - work/${item}/validate
        - ${locator}
        - er2net/captures/align.py
        - er2net/captures/blink.py
        - er2net/captures/cache.py
        - er2net/captures/changes.py
        - er2net/captures/colour.py
        - er2net/captures/detectors.py
        - er2net/captures/intake.py
        - er2net/captures/landmarks.py
        - er2net/captures/layout.py
        - er2net/captures/listing.py
        - er2net/captures/manifest.py
        - er2net/captures/measure.py
        - er2net/captures/photos.py
        - er2net/captures/settings.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/locator/__init__.py
        - er2net/locator/finder.py
        - er2net/locator/inspector.py
        - er2net/locator/looks.py
        - er2net/locator/pyramid.py
        - er2net/locator/scout.py
        - er2net/runtime.py
        - er2net/section.py
        - er2net/view.py
        - pipeline/landmarks.py
        - pipeline/stage.py
      outs:
        - work/${item}/landmarks: *rerun

  color_correct:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run color_correct ${item}
      params:
        - ${item}.color_correct
        - ${item}.view
      deps:
        - work/${item}/landmarks
        - er2net/captures/align.py
        - er2net/captures/cache.py
        - er2net/captures/changes.py
        - er2net/captures/colour.py
        - er2net/captures/correct.py
        - er2net/captures/intake.py
        - er2net/captures/layout.py
        - er2net/captures/listing.py
        - er2net/captures/manifest.py
        - er2net/captures/measure.py
        - er2net/captures/photos.py
        - er2net/captures/settings.py
        - er2net/data/pack.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/section.py
        - er2net/view.py
        - pipeline/color_correct.py
        - pipeline/stage.py
      outs:
        - work/${item}/color_correct: *rerun

  pretrain_eyeflow:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run pretrain_eyeflow ${item}
      params:
        - ${item}.pretrain_eyeflow
      deps:
        - work/${item}/color_correct
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/photos.py
        - er2net/data/pack.py
        - er2net/data/portraits.py
        - er2net/data/samples.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/losses/objective.py
        - er2net/losses/perception.py
        - er2net/losses/pixels.py
        - er2net/losses/settings.py
        - er2net/losses/symmetry.py
        - er2net/network/blocks.py
        - er2net/network/eyeflow.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/network/vgg.py
        - er2net/pretrained.py
        - er2net/render
        - er2net/section.py
        - er2net/training
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - pipeline/pretrain_eyeflow.py
        - pipeline/stage.py
        - pipeline/training.py
      outs:
        - work/${item}/pretrain_eyeflow

  pretrain_inpaint:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run pretrain_inpaint ${item}
      params:
        - ${item}.pretrain_inpaint
        - ${item}.network
        - ${item}.view
        - ${item}.render
      deps:
        - work/${item}/portraits
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/photos.py
        - er2net/data/pack.py
        - er2net/data/portraits.py
        - er2net/data/samples.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/losses/objective.py
        - er2net/losses/perception.py
        - er2net/losses/pixels.py
        - er2net/losses/settings.py
        - er2net/losses/symmetry.py
        - er2net/network/blocks.py
        - er2net/network/eyeflow.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/network/vgg.py
        - er2net/pretrained.py
        - er2net/render
        - er2net/section.py
        - er2net/training
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - pipeline/pretrain_inpaint.py
        - pipeline/stage.py
        - pipeline/training.py
      outs:
        - work/${item}/pretrain_inpaint

  train:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run train ${item}
      params:
        - ${item}.train
        - ${item}.network
        - ${item}.render
      deps:
        - ${start_from}
        - work/${item}/color_correct
        - work/${item}/portraits
        - work/${item}/pretrain_eyeflow
        - work/${item}/pretrain_inpaint
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/layout.py
        - er2net/captures/photos.py
        - er2net/data/pack.py
        - er2net/data/portraits.py
        - er2net/data/samples.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/losses/objective.py
        - er2net/losses/perception.py
        - er2net/losses/pixels.py
        - er2net/losses/settings.py
        - er2net/losses/symmetry.py
        - er2net/network/blocks.py
        - er2net/network/eyeflow.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/network/vgg.py
        - er2net/pretrained.py
        - er2net/render
        - er2net/section.py
        - er2net/training
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - pipeline/given.py
        - pipeline/records.py
        - pipeline/settings.py
        - pipeline/stage.py
        - pipeline/train.py
        - pipeline/training.py
      outs:
        - work/${item}/train

  export:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run export ${item}
      deps:
        - work/${item}/train
        - er2net/errors.py
        - er2net/export.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/model_header.py
        - er2net/network/blocks.py
        - er2net/network/deploy.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/runtime.py
        - er2net/section.py
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - pipeline/export.py
        - pipeline/stage.py
      outs:
        - work/${item}/export

  evaluate:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run evaluate ${item}
      params:
        - ${item}.evaluate
        - ${item}.train.losses
      deps:
        - work/${item}/export
        - work/${item}/color_correct
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/photos.py
        - er2net/correction.py
        - er2net/data/pack.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/losses/pixels.py
        - er2net/losses/settings.py
        - er2net/model_header.py
        - er2net/network/vgg.py
        - er2net/pretrained.py
        - er2net/runtime.py
        - er2net/scoring
        - er2net/section.py
        - er2net/support.py
        - er2net/upsample.py
        - er2net/view.py
        - pipeline/evaluate.py
        - pipeline/stage.py
      outs:
        - work/${item}/evaluate: *rerun

  report:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run report ${item}
      deps:
        - work/${item}/evaluate
        - work/${item}/export
        - work/${item}/color_correct
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/photos.py
        - er2net/correction.py
        - er2net/data/library_writer.py
        - er2net/data/pack.py
        - er2net/data/portraits.py
        - er2net/data/sources.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/model_header.py
        - er2net/render
        - er2net/runtime.py
        - er2net/scoring/bootstrap.py
        - er2net/scoring/cases.py
        - er2net/scoring/metrics.py
        - er2net/scoring/summary.py
        - er2net/section.py
        - er2net/support.py
        - er2net/upsample.py
        - er2net/view.py
        - pipeline/published.py
        - pipeline/report.py
        - pipeline/shown.py
        - pipeline/stage.py
        - pipeline/tables.py
      outs:
        - reports/${item}/summary.csv: *rerun
        - reports/${item}/summary.md: *rerun
        - reports/${item}/summary.tex: *rerun
        - reports/${item}/slices.csv: *rerun
        - reports/${item}/slices.md: *rerun
        - reports/${item}/slices.tex: *rerun
        - reports/${item}/typical.jpg: *rerun
        - reports/${item}/worst.jpg: *rerun

  page:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run page ${item}
      deps:
        - reports/${item}/summary.csv
        - reports/${item}/slices.csv
        - work/${item}/evaluate
        - work/${item}/export
        - work/${item}/train
        - work/${item}/color_correct
        - sources/portraits.csv
        - er2net/captures/align.py
        - er2net/captures/colour.py
        - er2net/captures/layout.py
        - er2net/captures/photos.py
        - er2net/captures/settings.py
        - er2net/correction.py
        - er2net/data/library_writer.py
        - er2net/data/pack.py
        - er2net/data/portraits.py
        - er2net/data/settings.py
        - er2net/data/sources.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/locator/settings.py
        - er2net/losses/settings.py
        - er2net/model_header.py
        - er2net/network/blocks.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/render
        - er2net/rivals/settings.py
        - er2net/runtime.py
        - er2net/scoring/bootstrap.py
        - er2net/scoring/cases.py
        - er2net/scoring/metrics.py
        - er2net/scoring/settings.py
        - er2net/scoring/summary.py
        - er2net/section.py
        - er2net/study/files.py
        - er2net/study/settings.py
        - er2net/study/tables.py
        - er2net/support.py
        - er2net/training/schedule.py
        - er2net/training/settings.py
        - er2net/upsample.py
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - er2net/window/settings.py
        - pipeline/given.py
        - pipeline/graph.py
        - pipeline/page.py
        - pipeline/page_parts
        - pipeline/params.py
        - pipeline/published.py
        - pipeline/records.py
        - pipeline/report.py
        - pipeline/settings.py
        - pipeline/shown.py
        - pipeline/stage.py
        - pipeline/tables.py
      outs:
        - reports/${item}/index.html: *rerun

  register:
    foreach: ${profiles}
    do:
      cmd: exec pipeline/run register ${item}
      params:
        - ${item}.register
      deps:
        - work/${item}/evaluate
        - work/${item}/export
        - work/${item}/train
        - work/${item}/validate
        - er2net/analysis.py
        - er2net/batch/budget.py
        - er2net/batch/inputs.py
        - er2net/batch/job.py
        - er2net/batch/names.py
        - er2net/batch/outputs.py
        - er2net/batch/run.py
        - er2net/batch/workers.py
        - er2net/captures/layout.py
        - er2net/correction.py
        - er2net/data/splits.py
        - er2net/data/tables.py
        - er2net/errors.py
        - er2net/export.py
        - er2net/eyes.py
        - er2net/files.py
        - er2net/locator/__init__.py
        - er2net/locator/finder.py
        - er2net/locator/inspector.py
        - er2net/locator/looks.py
        - er2net/locator/pyramid.py
        - er2net/locator/scout.py
        - er2net/model_address.py
        - er2net/model_header.py
        - er2net/network/blocks.py
        - er2net/network/fusion.py
        - er2net/network/memory.py
        - er2net/network/model.py
        - er2net/network/settings.py
        - er2net/network/unet.py
        - er2net/photo/__init__.py
        - er2net/photo/colour.py
        - er2net/photo/convert.py
        - er2net/photo/formats.py
        - er2net/photo/orientation.py
        - er2net/photo/photo.py
        - er2net/photo/pillow.py
        - er2net/photo/raster.py
        - er2net/photo/reading.py
        - er2net/photo/tags.py
        - er2net/remover.py
        - er2net/runtime.py
        - er2net/section.py
        - er2net/store_move.py
        - er2net/support.py
        - er2net/upsample.py
        - er2net/view.py
        - er2net/weights_file.py
        - er2net/weights_header.py
        - er2net/window/models.py
        - pipeline/erased.py
        - pipeline/given.py
        - pipeline/lineage.py
        - pipeline/packaging.py
        - pipeline/probe.py
        - pipeline/records.py
        - pipeline/register.py
        - pipeline/registered_model.py
        - pipeline/registry.py
        - pipeline/settings.py
        - pipeline/source.py
        - pipeline/stage.py
        - pipeline/store.py
      outs:
        - work/${item}/register: *rerun

metrics:
  - work/${profiles[0]}/evaluate/metrics.json

plots:
  - work/${profiles[0]}/train/history.csv: {x: step, y: loss, title: Training loss}
  - Validation gain in dB:
      x: step
      y:
        work/${profiles[0]}/train/history.csv: val_gain_db
