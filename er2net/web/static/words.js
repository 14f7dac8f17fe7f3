// What the page says about a photo and its faces.

import { isChanged, isOn } from "./album.js";
import { capitalised, counted } from "./dom.js";

export const percent = (strength) => `${Math.round(100 * strength)}%`;

/** The server's reasons for a second look, for the faces that are switched on. */
export function doubts(photo) {
  if (!photo.faces.length) return photo.review;
  return photo.faces.flatMap((face, index) => (photo.strength && isOn(photo, index + 1) ? face.doubts : []));
}

export function caption(photo) {
  const [doubt] = doubts(photo);
  if (doubt) return capitalised(doubt);
  if (photo.status === "cleaned" && !isChanged(photo)) return "Switched off";
  const isAdjusted = photo.strength < 1 || photo.chosen !== null || photo.eyes.length > 0;
  return isAdjusted ? "Adjusted" : "";
}

export function verdict(photo) {
  if (!photo.faces.length) return "No face was found. If there is one, mark its eyes.";
  const reasons = [...new Set(doubts(photo))];
  if (reasons.length) {
    const numbers = photo.faces.flatMap((face, index) => (face.doubts[0] && isOn(photo, index + 1) ? index + 1 : []));
    const which = photo.faces.length > 1 ? `face${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}: ` : "";
    return `${capitalised(which + reasons.join(", and "))}.`;
  }
  if (photo.status !== "cleaned") return "No glare was found, so the photo stays as it is.";
  if (!isChanged(photo)) return "The correction is off, so the photo stays as it is.";
  const cleaned = photo.faces.filter((face, index) => face.status === "cleaned" && isOn(photo, index + 1));
  return photo.faces.length > 1 ? `Glare removed from ${counted(cleaned.length, "face")}.` : "Glare removed.";
}

export function faceState(face, on, withDoubts) {
  if (!on) return "Left as it was";
  if (withDoubts) return capitalised(face.doubts.join("; "));
  return face.status === "cleaned" ? "Cleaned" : face.glasses ? "No glare found" : "No glasses seen";
}

/** The options that make `er2net clean` write the same bytes. */
export function commandOptions(photo, format) {
  const strength = photo.chosen?.length === 0 ? 0 : photo.strength;
  return [
    ...(strength < 1 ? [`--strength ${strength}`] : []),
    ...(photo.chosen?.length ? [`--faces ${photo.chosen}`] : []),
    ...photo.eyes.map((eyes) => `--eyes ${eyes}`),
    ...(format ? [`--format ${format}`] : []),
  ];
}
