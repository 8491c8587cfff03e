"""The least that a PySide6 window can take to start."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel


def report() -> None:
    print("painted", time.time(), flush=True)
    app.quit()


class Window(QLabel):
    def paintEvent(self, event) -> None:
        super().paintEvent(event)
        QTimer.singleShot(0, report)  # Once the whole frame is out.


app = QApplication([])
window = Window("Hello")
window.resize(1440, 900)
window.show()
app.exec()
