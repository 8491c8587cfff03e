"""A real window that reports what is done to it, a JSON line each: notepad.py NAME X Y"""

import json
import sys
import time

from PySide6.QtWidgets import QApplication, QPlainTextEdit


def report(*words):
    print(json.dumps(words), flush=True)


class Notepad(QPlainTextEdit):
    def keyPressEvent(self, event):
        if event.text() == "⌛":
            time.sleep(0.4)  # It falls behind, as a busy app does.
        super().keyPressEvent(event)

    def mousePressEvent(self, event):
        self.note("press", event)

    def mouseDoubleClickEvent(self, event):
        self.note("double", event)

    def mouseReleaseEvent(self, event):
        self.note("release", event)

    def contextMenuEvent(self, event):
        pass

    def wheelEvent(self, event):
        report("wheel", event.angleDelta().x(), event.angleDelta().y())

    def note(self, what, event):
        report(what, event.button().name, *event.globalPosition().toPoint().toTuple())


app = QApplication([sys.argv[1]])
app.setApplicationName(sys.argv[1])
notepad = Notepad()
notepad.setStyleSheet("background: #10f080")
notepad.textChanged.connect(lambda: report("text", notepad.toPlainText()))
notepad.setGeometry(int(sys.argv[2]), int(sys.argv[3]), 400, 300)
app.focusChanged.connect(lambda _old, new: report("focus", new is not None))
notepad.show()
app.exec()
