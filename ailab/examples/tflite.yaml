#   ailab run tflite.yaml --program benchmark_model --set MODEL=mobilenet_v2.tflite
model:
  name: mobilenet_v2
  format: tflite
  files:
    graph: {filename: model.tflite, location: "{MODEL}"}
tests:
  - iter: 50
    warmup: 5
    matrix:
      threads: [1, 4]
    flags:
      tflite: {use_gpu: false}
    # Only TFLite's benchmark_model can resize an input. LiteRT's cannot.
    # inputs:
    #   input: {shapes: [[1, 224, 224, 3]]}
