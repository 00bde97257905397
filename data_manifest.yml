synthetic:
  title: Synthetic scenes
esc10:
  title: ESC-10
  marker: 001 - Dog bark/1-100032-A.ogg
  pattern: '\d+ - (?P<label>[^/]+)/(?P<fold>\d)-(?P<recording>\d+)-[A-Z]\.ogg$'
