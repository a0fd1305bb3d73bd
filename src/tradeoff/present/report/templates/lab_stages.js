// Of several simulations, the first screen shows the one that is chosen.
const stages = [...document.querySelectorAll(".stage")], choices = [...document.querySelectorAll(".stage-choice input")];
const laboratories = [];
let latest; // the laboratory that was shown last
const showStage = (chosen) => {
  stages.forEach((stage, place) => (stage.hidden = place !== chosen));
  const form = stages[chosen]?.querySelector(".lab");
  if (!form) return;
  laboratories[chosen] ??= new Laboratory(form, [...document.querySelectorAll(".lab")]);
  if (latest) laboratories[chosen].follow(latest);
  latest = laboratories[chosen];
};
choices.forEach((choice, place) => choice.addEventListener("change", () => showStage(place)));
document.querySelector(".stage-choice")?.removeAttribute("hidden");
showStage(0);
