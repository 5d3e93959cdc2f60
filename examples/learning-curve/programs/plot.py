"""Draw a learning curve as inline SVG, which costs no import while the model competes for the CPU."""

WIDTH, HEIGHT = 500, 250


def write_plot(path, curve, budget, caption):
    steps = " ".join(f"H{seconds / budget * WIDTH:.1f} V{(1 - value) * HEIGHT:.1f}" for seconds, value in curve)
    partial = path.with_suffix(".partial")
    partial.write_text(f"""<!doctype html>
<meta charset="utf-8">
<title>Learning curve</title>
<body style="font: 14px sans-serif">
<p>{caption}. Predictions: {len(curve) - 1}. Latest accuracy: {curve[-1][1]:.3f}.</p>
<svg viewBox="-30 -10 {WIDTH + 50} {HEIGHT + 40}" width="100%" role="img" aria-label="Accuracy over time">
  <path d="M0 {HEIGHT} {steps} H{WIDTH} V{HEIGHT} Z" fill="lightsteelblue" stroke="steelblue"/>
  <path d="M0 0 V{HEIGHT} H{WIDTH}" fill="none" stroke="black"/>
  <g text-anchor="end">
    <text x="-6" y="5">1</text>
    <text x="-6" y="{HEIGHT + 5}">0</text>
    <text x="{WIDTH}" y="{HEIGHT + 20}">{budget} s</text>
  </g>
</svg>
""")
    partial.rename(path)
