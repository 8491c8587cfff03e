from okami_desktop.views.base import View


class PixelView(View):
    pass
