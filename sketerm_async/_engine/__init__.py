"""The bundled server: it speaks the Sketerm wire and drives Chromium."""
