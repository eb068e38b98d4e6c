# Save as .gitlab-ci.yml, with liftgate in requirements.txt. Each rule shows as a test on the merge request.
model-gate:
  image: python:3.15
  script:
    - pip install -r requirements.txt
    - python train.py
    - liftgate check
  artifacts:
    when: always
    expose_as: Model card
    paths:
      - liftgate-out/card.html
    reports:
      junit: liftgate-out/junit.xml
