"""Pictures and speech that the tests make, read by the real models."""

import shutil
import subprocess
import wave

import pytest
from PIL import Image, ImageDraw, ImageFont

from ebbing import InputError
from ebbing.encoders import media


def screenshot(*lines):
    image, font = Image.new("RGB", (900, 260), "white"), ImageFont.load_default(28)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 40 + 60 * number), line, "black", font)
    return image


def clock_face():
    image = Image.new("RGB", (400, 400), "tan")
    draw = ImageDraw.Draw(image)
    draw.ellipse((30, 30, 370, 370), "white", "black", 14)
    for hour in range(12):
        draw.arc((55, 55, 345, 345), hour * 30 - 1, hour * 30 + 1, "black", 28)
    draw.line((130, 150, 200, 200, 300, 130), "black", 8)
    return image


def test_text_is_read_from_a_screenshot_and_from_a_scan(memory, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    screenshot("Error 502: the payment gateway timed out").save(folder / "error.PNG")
    pages = screenshot("Tenancy agreement"), screenshot("The deposit is 1400 euros")
    pages[0].save(folder / "lease.pdf", save_all=True, append_images=pages[1:])
    clock_face().save(folder / "IMG_0042.jpg")
    (folder / "torn.png").write_bytes(b"\x89PNG\r\n")

    report = memory.ingest(folder)

    assert [each.path for each in report.failed] == [str(folder / "torn.png")]
    assert "payment gateway timed out" in memory.recall("checkout failure").hits[0].text
    deposit = memory.recall("how much is the deposit?").hits[0]
    assert ("1400 euros" in deposit.text, deposit.location) == (True, "page 2")
    assert memory.recall("a timepiece on the wall").hits[0].source.endswith("IMG_0042.jpg")


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_speech_is_transcribed_with_its_time(memory, tmp_path):
    def spoken(text):
        subprocess.run(["espeak-ng", "-s", "140", "-w", tmp_path / "part.wav", text], check=True)
        with wave.open(str(tmp_path / "part.wav")) as part:
            return part.getparams(), part.readframes(part.getnframes())

    shape, first = spoken("The meeting will be on Thursday in the morning.")
    with wave.open(str(tmp_path / "memo.wav"), "wb") as memo:
        memo.setparams(shape)
        memo.writeframes(first.ljust(2 * shape.framerate * 60, b"\0"))
        memo.writeframes(spoken("Please remember to buy coffee for the office.")[1])

    memory.ingest(tmp_path / "memo.wav")

    found = memory.recall("what should I get from the shop?").hits
    assert [hit.location for hit in found] == ["at 1:00", "at 0:00"]
    assert ("coffee" in found[0].text, "Thursday" in found[1].text) == (True, True)
    (tmp_path / "memo.wav").write_text("no sound")
    with pytest.raises(InputError, match="damaged"):
        memory.ingest(tmp_path / "memo.wav")


def test_without_the_extra_pictures_and_scans_are_skipped_with_the_cure(
    memory, tmp_path, monkeypatch
):
    monkeypatch.setattr(media, "is_installed", lambda: False)
    for name in ("a.png", "a.pdf"):
        screenshot("words").save(tmp_path / name)
        assert "`media` extra" in memory.ingest(tmp_path / name).skipped[0].reason
