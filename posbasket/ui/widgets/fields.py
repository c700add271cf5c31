"""Number and date inputs that use the shop's locale."""

import re
from datetime import date
from decimal import Decimal

from PySide6.QtCore import QDate, QLocale, QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QDateEdit, QDoubleSpinBox, QWidget

from posbasket.core.formats import Formats
from posbasket.ui.widgets.factories import create_button, create_row, set_accessible_name, set_layout

MAX_AMOUNT = 10**11


class NumberField(QDoubleSpinBox):
    """A non-negative number input. With `blank_text`, zero is displayed as that text and means "unset"."""

    _is_money = False  # money keeps its trailing zeros

    def __init__(
        self, accessible_name: str, decimals: int, maximum: float, suffix: str = "", blank_text: str = ""
    ) -> None:
        super().__init__(decimals=decimals, maximum=maximum, suffix=suffix)
        self.setSpecialValueText(blank_text)
        self.setAccessibleName(accessible_name)
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setMinimumWidth(90)

    @classmethod
    def from_currency(cls, accessible_name: str, formats: Formats, blank_text: str = "") -> NumberField:
        """Return a field for money, with the currency's decimal places and the locale of `formats`."""
        field = cls(accessible_name, formats.currency_digits, MAX_AMOUNT, blank_text=blank_text)
        field.setLocale(QLocale(str(formats.locale)))
        field._is_money = True
        return field

    @property
    def amount(self) -> Decimal:
        """The current value as an exact decimal, including any input that is not yet committed."""
        # `interpretText` reformats the text being typed, so it is called only if `value` may be out of date.
        if not (self.keyboardTracking() and self.hasAcceptableInput()):
            self.interpretText()
        return Decimal(f"{self.value():.{self.decimals()}f}")

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Accept "." and "," as the decimal separator. Qt would drop one as a group separator, reading 0,90 as 90."""
        return super().validate(re.sub("[.,]", self.locale().decimalPoint(), text), position)

    def textFromValue(self, value: float) -> str:
        text, decimal_point = super().textFromValue(value), self.locale().decimalPoint()
        return text if self._is_money or decimal_point not in text else text.rstrip("0").removesuffix(decimal_point)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # deferred, or the click would clear the selection

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change a price


class Stepper(QWidget):
    """A `NumberField` between touch-sized decrement and increment buttons, which take the given accessible names."""

    value_edited = Signal()  # not emitted by `set_amount`

    def __init__(self, field: NumberField, decrement_name: str, increment_name: str) -> None:
        super().__init__()
        self.field = field
        field.setFixedWidth(120)
        buttons = (
            set_accessible_name(create_button("−", field.stepDown), decrement_name),
            set_accessible_name(create_button("+", field.stepUp), increment_name),
        )
        for button in buttons:
            button.setAutoRepeat(True)
        field.valueChanged.connect(self.value_edited)
        set_layout(self, create_row(buttons[0], field, buttons[1], spacing=4))

    def set_amount(self, amount: Decimal, step: Decimal, maximum: Decimal) -> None:
        """Set the value, the step and the range, whose minimum is the smallest positive value of the field."""
        with QSignalBlocker(self.field):
            self.field.setRange(10 ** -self.field.decimals(), float(maximum))
            self.field.setSingleStep(float(step))
            self.field.setValue(float(amount))


def create_date_field(accessible_name: str, day: date, formats: Formats) -> QDateEdit:
    field = QDateEdit(QDate(day.year, day.month, day.day))
    field.setCalendarPopup(True)
    field.setLocale(QLocale(str(formats.locale)))
    field.setDisplayFormat("d MMM yyyy")
    field.calendarWidget().setMinimumSize(380, 340)
    return set_accessible_name(field, accessible_name)


def get_date(field: QDateEdit) -> date:
    return date(field.date().year(), field.date().month(), field.date().day())
