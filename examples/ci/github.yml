# Save as .github/workflows/gate.yml, with liftgate in requirements.txt.
name: Model gate
on: [pull_request]
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
          cache: pip
      - run: pip install -r requirements.txt
      - name: Train
        run: python train.py
      - name: Gate
        id: gate
        run: liftgate check
      - name: Show the verdict on the job's page
        if: ${{ !cancelled() && steps.gate.outcome != 'skipped' }}
        run: cat liftgate-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the model card
        if: ${{ !cancelled() && steps.gate.outcome != 'skipped' }}
        uses: actions/upload-artifact@v4
        with:
          name: model-card
          path: liftgate-out/card.html
