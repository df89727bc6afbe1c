state:
  primary: old
  writes: open
  alerts: armed
