# Every tunable value, by profile. docs/pipeline.md describes the profiles.
# `&name` marks a section where it is explained, `*name` repeats it, and `<<: *name` repeats it with changes.
# So a change to `open` also reaches the profiles that repeat it, and a change to another profile stays there.
# Only `paper` holds the paper's recipe, with the values that it omits marked as ours. Elsewhere all values are ours.

# The shipped model: openly licensed portraits with rendered glare.
open: &open
  folders: {required: [], optional: [portraits, environments, backgrounds]} # what `make repro` takes

  view: &strip {kind: strip, width: 224, height: 96} # what the network sees: the eye strip, or the whole picture

  render: &render
    bare_share: 0.02 # bare faces that get no glasses
    clean_share: 0.08 # glasses that get no glare
    second_light_share: 0.25 # glare from two sources
    # How often each light is drawn. Neon and cross are kept out of training.
    lights: {ring: 27, softbox: 14, strip: 4, point: 5, glints: 5, glow: 11, window: 7, lamps: 5, screen: 11, sky: 3,
      environment: 10, neon: 6, cross: 6}

  network: &compact
    stem_stride: 2 # start at half the view's size
    widths: [32, 64, 96, 128] # the encoder's channels and residual blocks, finest level first
    blocks: [0, 1, 1, 2]
    mirrored_levels: 2 # the deepest levels also see the other eye
    detection: {widths: [16, 16, 32], blocks: [0, 1, 1]} # null leaves a branch out
    elimination: {widths: [32, 64, 96], blocks: [0, 1, 1]}
    inpainting: {widths: [16, 16, 32], blocks: [0, 1, 1]}
    residual_block: true # gated and dilated convolutions with channel attention, in the elimination branch
    memory_items: 512 # 0 leaves the memory out
    fusion: convex # partial (Eq. 6), convex or plain
    normalised: false # batch normalisation, which learns faster; the shipped weights have none

  portraits: &portraits
    faces: fetched # without PORTRAITS: fetched from sources/portraits.csv, drawn, or none
    scenery: fetched # without ENVIRONMENTS or BACKGROUNDS: fetched or drawn
    leave_out: [] # sources whose faces are not used, such as [london]
    drawn_faces: 120
    drawn_scenes: 20 # of each kind
    seed: 0

  synthesize: &synthesize
    pairs_per_face: {train: 1, val: 6, test: 6} # few for train, which draws fresh glare at every step
    span: 3.2 # the side of each picture, in eye distances
    jpeg_quality: 97
    seed: 0

  train_locator:
    training:
      seed: 0
      faces: 8000 # heads rendered ahead, half of them in glasses; 160 KB of memory each
      clutter: 600 # drawn pictures with no face, added to the backgrounds
      mining_rounds: 5 # searches of each background for the scout's mistakes
      # The scout scans the photo, the check rejects its mistakes, and the detail network reads points and glasses.
      scout: &muon
        length: 3500
        unit: steps # or epochs
        batch_size: 32
        optimizer: muon # or adam
        learning_rate: 0.006
        final_learning_rate: 0.0
        decay: linear # or step: times decay_factor, every decay_every units
        decay_factor: 1.0
        decay_every: 1.0
        seed: 0
      check: {<<: *muon, length: 2500, batch_size: 128, learning_rate: 0.005, seed: 1}
      detail: {<<: *muon, length: 4500, batch_size: 64, learning_rate: 0.004, seed: 2}

  validate: &validate
    # Who is in a pair, unless captures.csv says so. The pattern is a regular expression with one group, such as
    # '^([^_]+)_' for anna_01.jpg. It is searched in the file's name, or in its path if it contains a slash.
    person_pattern: null
    person_from_subfolder: true # input/anna/01.jpg; set it to false if those folders are dates or lights
    max_megapixels: 64
    max_shift: 0.025 # movement between the two shots, as a share of the longer side
    max_jitter: 0.25 # mean difference after alignment that glare does not explain, in 8-bit levels
    max_darkening: 0.75 # a pair is swapped if the target is the brighter one in more than this share of the difference
    max_rejected_share: 0.2 # by validate, landmarks and color_correct together; above it the run stops
    min_pairs_per_split: 1

  landmarks: &landmarks
    detector: locator # or face_alignment; used only for pairs whose points captures.csv does not list
    face_weights: null # the two files that face_alignment needs
    point_weights: null
    max_eye_change: 0.2 # the share of an eye that may differ in a way that glare cannot; more is a blink

  color_correct: &color_correct
    glare_threshold: 10 # differences above this many 8-bit levels stay out of the colour statistics
    max_error: 80 # MSE left outside the glare, in 8-bit levels; the paper reports 0.54 on ReyeR

  pretrain_eyeflow:
    schedule: &schedule
      length: 400
      unit: steps
      batch_size: 8
      optimizer: muon
      learning_rate: 0.003
      final_learning_rate: 0.0
      decay: linear
      decay_factor: 1.0
      decay_every: 1.0
      seed: 0

  pretrain_inpaint:
    portraits: 700 # the most training portraits to use
    schedule: {<<: *schedule, length: 100}

  train: &train
    schedule: {<<: *schedule, length: 11000, batch_size: 12, learning_rate: 0.002}
    start_from: null # a .safetensors file to go on from, or champion: the shipped weights until there is one
    fresh_share: 1.0 # the share of samples with newly rendered glare; the rest are stored pairs
    start_scale: 0.64 # pictures start this small, and grow
    losses: &losses
      reconstruction: 4.0 # λ1 to λ6 of Eq. 14
      perception: 0.0
      focal: 1.0
      weight: 0.1
      flow: 1.0
      eye: 1.0
      eye_start: 0.95 # the share of the run before the symmetry loss
      distance: robust # or squared, root or decibels
      branches: 0.1 # the weight of each branch's own picture
      difference: largest # of the three channels, or grey
      detection_threshold: {share: 0.0, floor: 0.04} # glare: above this share of the largest difference, and the floor
      strong_threshold: {share: 0.5, floor: 0.7} # the same for glare that has to be inpainted
      focal_alpha: 0.5
      focal_gamma: 2.0
      vgg: timm/vgg16.tv_in1k # of the perception loss: a Hugging Face model or a .safetensors file
      vgg_blocks: [1.0, 1.0] # the weight of each block's features

  evaluate: &evaluate
    split: test
    vgg: timm/vgg16.tv_in1k # the trunk of LPIPS: a Hugging Face model or a .safetensors file
    lpips_pairs: 40 # LPIPS is slow, so it is taken on this many pairs, evenly spread; null takes all

  register: {name: er2net-open} # the model's name in MLflow's registry

  retrain: null # see `captures`

  study: &study # `make repro STUDY=all`; docs/comparison.md describes it
    training: {unit: steps, batch_size: 6, optimizer: muon, fresh_share: 1.0, start_scale: 0.5} # of every row
    scoring: &scoring {split: test, pairs: null, lpips_pairs: 40, lpips_on: strip} # or whole
    # The comparison. Its lengths take the same time; `python -m pipeline.study_lengths` works them out.
    learning_rates: [0.002, 0.006] # each row trains in full at both, and keeps the better on validation
    settled_rates: # the winners on this data, which halve a rerun; {} tries both again
      {watanabe: 0.006, zhang: 0.006, ibcln: 0.002, specularitynet: 0.002, sgr2n: 0.006, exgans: 0.006,
      diffusion: 0.002, nafnet: 0.006, er2net: 0.006}
    own: # ER²Net, with its two pretrainings as shares of its length, and changes to `network` and `losses`
      er2net:
        length: 3900
        eyeflow_share: 0.02
        inpaint_share: 0.005
        changes:
          network: &lean # narrower than the shipped network, and normalised, so it learns more in the same time
            widths: [16, 32, 64, 96]
            blocks: [0, 1, 1, 1]
            detection: {widths: [8, 8, 16], blocks: [0, 0, 0]}
            elimination: {widths: [16, 32, 64], blocks: [0, 1, 1]}
            inpainting: {widths: [8, 8, 16], blocks: [0, 0, 0]}
            normalised: true
    # Each is er2net/rivals/<name>.py, which says what its blocks count. `robust` is ER²Net's own pixel loss. It stands
    # in for the perceptual and adversarial terms, which cost more time than so short a run can spare.
    rivals:
      watanabe: &rival {length: 4320, width: 16, blocks: [3], fold: 2, residual: true, losses: {squared: 0, robust: 1}}
      zhang: &zhang {<<: *rival, length: 3320, width: 32, blocks: [1, 5],
        losses: {absolute: 51, perception: 0, exclusion: 0, adversarial: 0, robust: 200}}
      ibcln: &ibcln {<<: *rival, length: 1810, width: 12, blocks: [2, 2],
        losses: {squared: 2, recomposed: 2, perception: 0, adversarial: 0, robust: 1}}
      specularitynet: &specularitynet {<<: *rival, length: 1990, width: 16, blocks: [1],
        losses: {squared: 0.2, gradient: 0.4, perception: 0, focal: 1, adversarial: 0, robust: 1}}
      sgr2n: {<<: *rival, length: 2720, width: 16, blocks: [1, 1, 1, 1],
        losses: {absolute: 1, gradient: 0, semantic: 0.1, adversarial: 0, robust: 2}}
      exgans: {<<: *rival, length: 4720, width: 16, blocks: [3], losses: {absolute: 1, adversarial: 0, robust: 2}}
      diffusion: &diffusion {<<: *rival, length: 2400, width: 16, blocks: [3, 1, 5], losses: {absolute: 0, robust: 1}}
      nafnet: &nafnet {<<: *rival, length: 3200, width: 24, blocks: [1, 1, 2, 1], losses: {psnr: 1}}
    outputs: {} # other tools' results, such as {retoucher: data/retouched}
    notes:
      watanabe: a stand-in, since neither its paper nor its code was found; it has ER²Net's pixel loss
      zhang: reduced, with other losses; its VGG-16 block is pretrained, and neither that time nor its size is counted
      ibcln: reduced to two rounds, with other losses
      specularitynet: reduced, with other losses
      sgr2n: reduced, with other losses and no pretrained backbone; its labels are drawn from the eye points
      exgans: reduced, with other losses; its exemplar is the mirrored input, and its holes are not blanked
      diffusion: reduced, with another loss; it predicts the change to the input, not the noise
      nafnet: reduced; its block scales start at 1, and its loss ends at 40 dB
      only_elimination: no detection either
      only_inpainting: no detection either
      adversarial: in place of the symmetry loss
    # Ablations, seeds and sweeps are changes to `full`, and all take its number of steps.
    full: {length: 350, eyeflow_share: 0.15, inpaint_share: 0.01, changes: {network: *lean, losses: {eye_start: 0.5}}}
    full_rate: 0.006
    ablations:
      <<: &printed_ablations
        no_detection: {network: {detection: null}}
        only_elimination: {network: {detection: null, inpainting: null}}
        only_inpainting: {network: {detection: null, elimination: null}}
        plain_fusion: {network: {fusion: plain}}
        no_resblk: {network: {residual_block: false}}
        no_memory: {network: {memory_items: 0}}
        no_eye_loss: {losses: {eye: 0}}
        adversarial: {losses: {eye: 0}, adversarial: 0.01}
      no_normalisation: {network: {normalised: false}}
    seeds: [1, 2] # beside 0
    unet_width: 8 # of the plain U-Net that `detection` compares with
    sweeps: &sweeps # λ3 to λ6, the memory's size and t of Eq. 5
      focal: [0.1, 1, 5]
      weight: [0.1, 1, 10]
      flow: [0.1, 1, 5]
      eye: [0.1, 1, 5]
      memory_items: [256, 512, 1024]
      threshold: [0.3, 0.5, 0.7]
    swept: [weight, eye, memory_items] # those in the table

# The tables of `open` for the shipped weights, which it reads as a file. Nothing is trained.
released:
  <<: *open
  train_locator: {training: null}
  pretrain_eyeflow: {schedule: &no_steps {<<: *schedule, length: 0}}
  pretrain_inpaint: {portraits: 700, schedule: *no_steps}
  train: {<<: *train, schedule: *no_steps, start_from: er2net/weights/er2net.safetensors}
  register: {name: er2net-released}

# The whole graph in minutes, on pictures that the project draws itself.
demo: &demo
  folders: {required: [], optional: []}
  view: *strip
  render: *render
  network: *compact
  portraits: &drawn {<<: *portraits, faces: drawn, scenery: drawn}
  synthesize: {<<: *synthesize, pairs_per_face: {train: 1, val: 3, test: 4}}
  train_locator: {training: null} # use the shipped locator
  validate: *validate
  landmarks: *landmarks
  color_correct: *color_correct
  pretrain_eyeflow:
    schedule: {<<: *schedule, length: 100}
  pretrain_inpaint:
    portraits: 700
    schedule: {<<: *schedule, length: 30}
  train:
    <<: *train
    schedule: {<<: *schedule, length: 500}
    fresh_share: 0.9
  evaluate: {<<: *evaluate, lpips_pairs: 12}
  register: {name: er2net-demo}
  retrain: null
  study: {<<: *study, settled_rates: {}}

# Your own pairs, with fresh glare rendered on their clean targets.
captures: &captures
  folders: {required: [captures], optional: [environments, backgrounds]}
  view: *strip
  render: *render
  network: *compact
  portraits: {<<: *drawn, faces: none}
  synthesize: &no_pairs {<<: *synthesize, pairs_per_face: {train: 0, val: 0, test: 0}}
  train_locator: {training: null}
  validate: {<<: *validate} # set person_pattern here
  landmarks: *landmarks
  color_correct: *color_correct
  pretrain_eyeflow:
    schedule: {<<: *schedule, length: 200}
  pretrain_inpaint:
    portraits: 700
    schedule: {<<: *schedule, length: 0} # the starting weights hold a trained inpainting branch
  train:
    <<: *train
    schedule: {<<: *schedule, length: 1500, learning_rate: 0.0005}
    start_from: champion
    fresh_share: 0.5
    start_scale: 1.0
  evaluate: {<<: *evaluate, lpips_pairs: 100}
  register: {name: er2net-captures}
  retrain: &retrain # `make schedule`; docs/operating.md describes it
    interval_minutes: 10 # between ticks; null if cron is set
    cron: null # such as '0 22 * * *'
    timezone: UTC # of cron, such as Europe/Lisbon
    work_pool: null # the Prefect work pool whose worker runs the ticks; null runs them here
    settle_seconds: 60 # a file that changed this recently is still being copied
    enough_pairs: 50 # train when this many new pairs wait,
    max_wait_hours: 12 # or when one has waited this long
    attempts: 3 # at a batch whose run fails or is killed
    gates: &gates # what a challenger must show to be promoted
      confidence: 0.95 # of the gain's interval, which must lie above zero
      min_people: 8 # held-out people with glare; with fewer, nothing is promoted
      slice_pairs: 20 # a slice with this many pairs is judged,
      slice_margin_db: 0.3 # and may lose this much
      unharmed_db: 45 # a glare-free photo is harmed if its eye strip falls below this against itself
      harmed_margin: 0.005 # the share of them that may be harmed, beyond the champion's share
      iris_margin: 0.5 # how much further from the true iris colour than the champion, in CIE76 ΔE
  study:
    <<: *study
    training: {unit: steps, batch_size: 6, optimizer: muon, fresh_share: 0.5, start_scale: 0.5}
    settled_rates: {}

# The printed recipe, on ReyeR or any captures in its layout.
paper: &paper
  folders: {required: [captures], optional: [portraits, environments, backgrounds]}
  view: {kind: whole, width: 256, height: 256}
  render: *render # ours: it puts glasses on the portraits for pretraining
  network: # the paper gives no layer list, so the widths and blocks are ours, sized to its 14.82 M parameters
    stem_stride: 1
    widths: [48, 96, 192, 384]
    blocks: [2, 2, 2, 3]
    mirrored_levels: 0
    detection: {widths: [48, 96, 192], blocks: [1, 1, 1]}
    elimination: {widths: [48, 96, 192], blocks: [2, 2, 2]}
    inpainting: {widths: [48, 96, 192], blocks: [2, 2, 1]}
    residual_block: true
    memory_items: 512
    fusion: partial
    normalised: false
  portraits: {<<: *portraits, scenery: drawn} # ours
  synthesize: *no_pairs
  train_locator: {training: null}
  validate: {<<: *validate} # ours
  landmarks:
    <<: *landmarks # the blink limit is ours
    detector: face_alignment
    face_weights: ~/.cache/torch/hub/checkpoints/s3fd-619a316812.pth
    point_weights: ~/.cache/torch/hub/checkpoints/2DFAN4-11f355bf06.pth.tar
  color_correct: *color_correct # the limits are ours
  pretrain_eyeflow:
    schedule: &printed
      length: 40
      unit: epochs
      batch_size: 4 # ours
      optimizer: adam
      learning_rate: 0.0001
      final_learning_rate: 0.00001
      decay: step
      decay_factor: 0.4
      decay_every: 5
      seed: 0 # ours
  pretrain_inpaint:
    portraits: 700
    schedule: {<<: *printed, length: 20} # the length is ours
  train:
    schedule: {<<: *printed, length: 80}
    start_from: null
    fresh_share: 0.0
    start_scale: 1.0
    losses:
      reconstruction: 1.0
      perception: 0.01
      focal: 1.0
      weight: 10.0
      flow: 1.0
      eye: 1.0
      eye_start: 0.5
      distance: squared
      branches: 1.0
      difference: grey
      detection_threshold: {share: 0.7, floor: 0.04} # the floor is ours
      strong_threshold: {share: 0.5, floor: 0.04} # the floor is ours
      focal_alpha: 0.25
      focal_gamma: 2.0
      vgg: timm/vgg19.tv_in1k
      vgg_blocks: [1.0, 1.0, 1.0, 1.0, 1.0] # ours
  evaluate: {<<: *evaluate, lpips_pairs: null}
  register: {name: er2net-paper}
  retrain: null
  study:
    <<: *study
    training: {unit: epochs, batch_size: 4, optimizer: adam, fresh_share: 0.0, start_scale: 1.0}
    scoring: {<<: *scoring, lpips_pairs: null, lpips_on: whole}
    # Equal epochs, as printed. `python -m pipeline.study_lengths` gives lengths of equal time on your machine.
    learning_rates: [0.0001, 0.0003] # ours
    settled_rates: {}
    own: {er2net: &printed_run {length: 80, eyeflow_share: 0.5, inpaint_share: 0.01, changes: {}}}
    rivals: # the sizes and loss weights of their sources
      watanabe: &source {length: 80, width: 35, blocks: [4], fold: 1, residual: false,
        losses: {squared: 1, robust: 0}}
      zhang: {<<: *source, width: 64, blocks: [5, 7],
        losses: {absolute: 51, perception: 12, exclusion: 1, adversarial: 0.01, robust: 0}}
      ibcln: {<<: *source, width: 64, blocks: [3, 4],
        losses: {squared: 2, recomposed: 2, perception: 1, adversarial: 0.01, robust: 0}}
      specularitynet: {<<: *source, width: 64, blocks: [3],
        losses: {squared: 0.2, gradient: 0.4, perception: 0.1, focal: 1, adversarial: 0.01, robust: 0}}
      sgr2n: {<<: *source, width: 60, blocks: [3, 4, 6, 3],
        losses: {absolute: 1, gradient: 0, semantic: 1, adversarial: 0.01, robust: 0}}
      exgans: {<<: *source, width: 64, blocks: [6], losses: {absolute: 1, adversarial: 1, robust: 0}}
      diffusion: {<<: *source, width: 64, blocks: [4, 2, 5], losses: {absolute: 1, robust: 0}}
      nafnet: {<<: *source, width: 32, blocks: [1, 1, 1, 28, 1, 1], residual: true, losses: {psnr: 1}}
    notes:
      watanabe: a stand-in, since neither its paper nor its code was found
      zhang: with torchvision's VGG
      ibcln: with a blend weight of 1
      specularitynet: the model of its code, smaller than printed
      diffusion: with no mask, and no moving average of its weights
      nafnet: its block scales start at 1, and its loss ends at 40 dB
      sgr2n: a ResNet-34 with no pretraining; its labels are drawn from the eye points
      exgans: after a third party's code; its exemplar is the mirrored input
    full: *printed_run
    full_rate: 0.0001
    ablations: *printed_ablations
    unet_width: 32
    sweeps:
      <<: *sweeps
      focal: [0.1, 0.5, 1, 2, 5]
      weight: [1, 5, 10, 15, 20]
      flow: [0.1, 0.5, 1, 2, 5]
      eye: [0.1, 0.5, 1, 2, 5]
      memory_items: [256, 400, 512, 800, 1024]
    swept: [focal, weight, flow, eye, memory_items, threshold]

# Reflections on windows: the shipped models of `er2net window`. docs/window-training.md describes these profiles.
window: &window
  graph: window
  folders: {required: [], optional: [portraits, environments, backgrounds]}
  scenes:
    library: fetched # without folders: fetched from sources/*.csv, or drawn
    drawn_scenes: 20
    rendered: 1200 # rooms, table tops and streets

  synthesis:
    scales: [0.4, 1.0] # the side of the reflected crop, as a share of the scene
    perspective: 0.04 # the largest spread of its corners, as a share of that side
    strengths: [0.12, 0.45] # the reflection's root mean square, where white is 1
    extra_share: 0.7 # training shots of rendered scenes and generated portraits

  pairs: &window_pairs
    synthetic: 120 # pairs to score
    side: 192
    real_split: by_scene # of real pairs outside a train, val or test folder; test scores them all
    real_share: 0.5 # of the training samples, if there are real training pairs

  single: &single # ER²Net, from one photo
    training: &single_training
      view: {kind: whole, width: 144, height: 144} # what the trained network sees
      schedule: {<<: *schedule, length: 22000}
      side: 144 # of the training pictures, which start at `start_scale` of it
      start_scale: 0.55
      start_from: null # a .safetensors file to go on from
    network: {<<: [*lean, *compact], memory_items: 128}
    losses: {<<: *losses, eye: 0, distance: decibels, reconstruction: 0.23, focal: 4}
    edges: 0.23 # the weight of the gradients' negative PSNR
    presence: 0.6 # and that of telling a photo with a reflection from one with none

  guided: &guided # the panoramic method
    training: &guided_training
      <<: *single_training
      view: {kind: whole, width: 160, height: 160}
      schedule: {<<: *schedule, length: 14000}
      side: 160
      start_scale: 0.5
    network:
      widths: [16, 24, 48, 64] # each stream's channels and residual blocks, finest level first
      blocks: [0, 1, 1, 1]
      reflection_blocks: [0, 0, 1] # of the two decoders
      transmission_blocks: [0, 1, 1]
      attention: true
      aligned: true

  # Where `single` is not sure that a photo has a reflection, its change is limited to this root mean square, where
  # white is 1. That is 36 dB. null sets no limit.
  export: {largest_change: 0.016}

  ablation: # of the guided networks, with and without attention and alignment; null leaves it out
    <<: *single_training
    view: {kind: whole, width: 128, height: 128}
    schedule: {<<: *schedule, length: 1000}
    side: 128
  contest: null # see `window_own`
  evaluate: {<<: *evaluate, lpips_pairs: 12}
  register: {name: er2net-window}

# The same graph in minutes, on scenes that the project draws itself.
window_demo:
  <<: *window
  folders: {required: [], optional: []}
  scenes: {library: drawn, drawn_scenes: 20, rendered: 40}
  pairs: {<<: *window_pairs, synthetic: 20}
  single: {<<: *single, training: {<<: *single_training, schedule: {<<: *schedule, length: 400}}}
  guided: {<<: *guided, training: {<<: *guided_training, schedule: {<<: *schedule, length: 300}}}
  ablation: null
  evaluate: {<<: *evaluate, lpips_pairs: 4}
  register: {name: er2net-window-demo}

# Your own scenes and real pairs, from the shipped weights. Set both lengths to 0 to score those as they are.
window_own:
  <<: *window
  folders: {required: [], optional: [portraits, environments, backgrounds, transmissions, reflections, pairs]}
  single:
    <<: *single
    training:
      <<: *single_training
      schedule: &tuning {<<: *schedule, length: 2000, learning_rate: 0.001}
      start_scale: 1.0
      start_from: er2net/window/weights/single.safetensors
  guided:
    <<: *guided
    training:
      <<: *guided_training
      schedule: {<<: *tuning, length: 1000}
      start_scale: 1.0
      start_from: er2net/window/weights/guided.safetensors
  ablation: null
  contest: # ER²Net and the rivals from one photo, each from nothing; null leaves it out
    training: {<<: *single_training, schedule: {<<: *schedule, length: 2000}}
    rivals: # those of `study.rivals` that need no eye points, at lengths that take about as long as ER²Net's
      watanabe: {<<: *rival, length: 2400}
      zhang: {<<: *zhang, length: 1850}
      ibcln: {<<: *ibcln, length: 1000}
      specularitynet: {<<: *specularitynet, length: 1100}
      diffusion: {<<: *diffusion, length: 1350}
      nafnet: {<<: *nafnet, length: 1800}
  register: {name: er2net-window-own}
