format: jb-book
root: book/intro
parts:
  - caption: Start
    chapters:
      - file: book/datasets
  - caption: I. The bag of frames
    chapters:
      - file: book/mfcc
      - file: book/bag_of_frames
      - file: book/retrieval
      - file: book/variants
      - file: book/leakage
  - caption: II. Scattering
    chapters:
      - file: book/wavelets
      - file: book/scattering
      - file: book/binaural
      - file: book/classification
      - file: book/ablations
  - caption: III. Today
    chapters:
      - file: book/beyond
      - file: book/label_recordings
  - caption: Reference
    chapters:
      - file: book/scorecard
      - file: book/errata
      - file: book/your_data
      - file: book/running
      - file: book/parameters
      - file: book/speed
      - file: book/api
      - file: book/glossary
      - file: book/references
