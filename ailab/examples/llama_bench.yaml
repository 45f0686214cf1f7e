#   ailab run llama_bench.yaml --set MODEL=model.gguf
model:
  name: llama
  format: gguf
  files:
    model: {filename: model.gguf, location: "{MODEL}"}
tests:
  - iter: 5
    prompt_tokens: 32
    generated_tokens: 16
